#include "compat/gpustat/rows.hpp"

#include <cmath>

#include "model/scale.hpp"
#include "views/words.hpp"

namespace gpumeter::compat::as_gpustat {
namespace {

struct Column {
  Slot slot;
  Figure GpuRow::* figure;
  Scale unit;
  bool Options::* flag = nullptr;  ///< null if it is always shown

  bool shown(const Options& options) const { return options.json || flag == nullptr || options.*flag; }
};

const auto& columns() {
  static const auto all = std::to_array<Column>({
      {Reading::temperature, &GpuRow::celsius, {}},
      {{Reading::fan_speed, 0}, &GpuRow::fan_percent, percent, &Options::fan},
      {Reading::utilization, &GpuRow::percent, percent},
      {Reading::encoder_utilization, &GpuRow::encoder_percent, percent, &Options::encoder},
      {Reading::decoder_utilization, &GpuRow::decoder_percent, percent, &Options::decoder},
      {Reading::reported_power, &GpuRow::watts, {}, &Options::power},
      // The colour of the draw depends on the limit, whether or not that is shown.
      {Reading::power_limit, &GpuRow::limit_watts, {}, &Options::power},
      {Reading::memory_used, &GpuRow::used_mebibytes, mebi},
      {Reading::memory_total, &GpuRow::total_mebibytes, mebi},
  });
  return all;
}

/// Watts and mebibytes are cut off. Percents were whole in the driver, and 0.29 times 100 is just short of 29.
std::int64_t in_unit(double value, const Scale& unit) {
  const double scaled = unit.from_base(value);
  return static_cast<std::int64_t>(unit.over == percent.over ? std::round(scaled) : scaled);
}

const char* name_for(GpuState state) {
  switch (state) {
    case GpuState::lost:
      return "((GPU is lost))";
    case GpuState::stalled:
      return "((GPU is stalled))";
    case GpuState::denied:
      return "((No Permission))";
    default:
      return "((Unknown Error))";
  }
}

}  // namespace

Needs needs_of(const Options& options) {
  Needs needs{.process_owners = options.lists_processes(), .at_once = true};
  if (options.lists_processes()) needs.readings.add(Reading::process_count);
  for (const Column& column : columns()) {
    if (column.shown(options)) needs.readings.add(column.slot);
  }
  return needs;
}

void add_row(Report& report, const Gpu& gpu, const Options& options, const ProcessDetails& details) {
  const unsigned index = gpu.identity.index;
  if (!gpu.up()) {
    report.gpus.push_back({index, name_for(gpu.state)});
    report.gaps.push_back(fmt::format("GPU {}: {}", index, gpu.state_text()));
    return;
  }
  const auto read = [&](Slot slot) {
    const Value value = gpu.readings.get(slot);
    if (!value)
      report.gaps.push_back(fmt::format("GPU {}: {}: {}", index, info(slot.reading).id, name_of(value.error())));
    return value;
  };
  GpuRow& row = report.gpus.emplace_back(GpuRow{index, gpu.identity.name, true, gpu.identity.uuid});
  for (const Column& column : columns()) {
    if (!column.shown(options)) continue;
    if (const Value value = read(column.slot)) row.*column.figure = in_unit(*value, column.unit);
  }
  // Under MIG, one slice that cannot be listed leaves the count unknown, and the others' processes known.
  if (options.lists_processes() && (read(Reading::process_count) || !gpu.processes.empty()))
    row.processes = details.rows_of(gpu);
}

}  // namespace gpumeter::compat::as_gpustat

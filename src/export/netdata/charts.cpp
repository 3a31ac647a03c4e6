#include "export/netdata/charts.hpp"

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "export/whole_number.hpp"

namespace gpumeter::netdata {
namespace {

// NOLINTNEXTLINE(performance-enum-size): these are places in a vector
enum Place : unsigned {
  load,
  memory,
  frequency,
  temperature,
  fan,
  ecc_errors,
  unit_fan,
  unit_psu,
  power,
  up,
  unit_state,
  workload_load,
  workload_memory
};

// clang-format off
std::vector<Chart> empty_charts(const std::string& of_gpus) {
  return {
    {"nv.load", "Load" + of_gpus, "%", "Load", "nv.load"},
    {"nv.memory", "Memory" + of_gpus, "MB", "Memory", "nv.memory", "stacked"},
    {"nv.frequency", "Frequency" + of_gpus, "MHz", "Frequency", "nv.frequency"},
    {"nv.temperature", "GPU temperature" + of_gpus, "C", "Temperature", "nv.temperature"},
    {"nv.fan", "Fan speed" + of_gpus, "%", "Fans", "nv.fan"},
    {"nv.ecc_errors", "ECC errors" + of_gpus, "counts", "ECC", "nv.ecc"},
    {"nv.unit_fan", "Unit fan", "rpm", "Unit Fans", "nv.unit"},
    {"nv.unit_psu", "Unit PSU", "mixed", "Unit PSU", "nv.unit"},
    {"nv.power", "Power" + of_gpus, "W", "Power", "nv.power"},
    {"nv.up", "GPUs that answer", "boolean", "State", "nv.up"},
    {"nv.unit_state", "Unit faults", "boolean", "State", "nv.unit_state"},
    {"nv.workload_load", "Load by workload", "%", "Workloads", "nv.workload_load", "stacked"},
    {"nv.workload_memory", "Memory by workload", "MB", "Workloads", "nv.workload_memory", "stacked"},
  };
}

/// The index of the GPU or unit follows the id, and takes the place of {} in the name.
struct Row {
  Place chart;
  std::string id;
  std::string name;
  Slot slot;
  Scale unit{};
  unsigned divisor = 1;
};

const std::vector<Row>& gpu_rows() {
  static const auto all = [] {
    std::vector<Row> rows{
      {load, "device_load_gpu_", "gpu [{}]", Reading::utilization, percent},
      {load, "device_load_mem_", "memory [{}]", Reading::memory_bandwidth, percent},
      {load, "device_load_enc_", "enc [{}]", Reading::encoder_utilization, percent},
      {load, "device_load_dec_", "dec [{}]", Reading::decoder_utilization, percent},
      {memory, "device_mem_free_", "free [{}]", Reading::memory_free, {}, mebibyte},
      {memory, "device_mem_used_", "used [{}]", Reading::memory_used, {}, mebibyte},
      {frequency, "device_core_clock_", "core [{}]", {Reading::clock, clock_part::graphics}, mega},
      {frequency, "device_mem_clock_", "memory [{}]", {Reading::clock, clock_part::memory}, mega},
      {frequency, "device_sm_clock_", "sm [{}]", {Reading::clock, clock_part::sm}, mega},
      {temperature, "device_temp_", "GPU:{}", Reading::temperature},
      {fan, "device_fanspeed_", "GPU:{}", Reading::fan_speed, percent},
      {power, "device_power_", "draw [{}]", Reading::reported_power, milli, 1000},
      {power, "device_power_limit_", "limit [{}]", Reading::power_limit, milli, 1000},
    };
    // All three lists are in NVML's order.
    constexpr auto locations = parts::names("L1 Cache", "L2 Cache", "Device Memory", "Register File", "Texture Memory");
    constexpr auto scopes = parts::names("Volatile", "Aggregate");
    constexpr auto severities = parts::names("Corrected", "Uncorrected");
    for (unsigned number = 0; number < locations.size() * ecc::kinds; ++number) {
      const unsigned location = number / ecc::kinds, scope = number / 2 % 2, severity = number % 2;
      const auto words = fmt::format("{} {} {}", locations.at(location), scopes.at(scope), severities.at(severity));
      rows.push_back({ecc_errors, fmt::format("device_ecc_errors_{}_", upper_case(as_identifier(words))), words + " [{}]",
                      {Reading::ecc_errors, ecc::part((2 * severity) + scope, location)}});
    }
    return rows;
  }();
  return all;
}

const std::vector<Row>& unit_rows() {
  static const auto all = [] {
    std::vector<Row> rows{
      {temperature, "unit_temp_intake_", "intake (unit {})", {Reading::unit_temperature, 0}},
      {temperature, "unit_temp_exhaust_", "exhaust (unit {})", {Reading::unit_temperature, 1}},
      {temperature, "unit_temp_board_", "board (unit {})", {Reading::unit_temperature, 2}},
      {unit_psu, "unit_psu_current_", "current (A) (unit {})", Reading::unit_psu_current},
      {unit_psu, "unit_psu_power_", "power (W) (unit {})", Reading::unit_psu_power},
      {unit_psu, "unit_psu_voltage_", "voltage (V) (unit {})", Reading::unit_psu_voltage},
      {unit_state, "unit_psu_failed_", "PSU (unit {})", Reading::unit_psu_normal},
      {unit_fan, "unit_fan_speed_", "Unit{}", Reading::unit_fan_speed},
    };
    for (unsigned one = 0; one < most_fans; ++one) {
      if (one > 0) rows.push_back({unit_fan, fmt::format("unit_fan{}_speed_", one), fmt::format("Unit{{}} fan {}", one), {Reading::unit_fan_speed, one}});
      rows.push_back({unit_state, fmt::format("unit_fan{}_failed_", one), fmt::format("fan {} (unit {{}})", one), {Reading::unit_fan_failed, one}});
    }
    return rows;
  }();
  return all;
}
// clang-format on

void add_rows(const std::vector<Row>& rows, const Readings& readings, unsigned index, unsigned memory_factor,
              std::vector<Chart>& charts) {
  const std::string suffix = std::to_string(index);
  for (const Row& row : rows) {
    auto value = whole_number(readings, row.slot, row.unit);
    if (!value) continue;
    if (row.slot == Slot{Reading::clock, clock_part::memory}) *value *= memory_factor;
    if (row.slot.reading == Reading::unit_psu_normal) *value = 1 - *value;
    charts[row.chart].dimensions.push_back(
        {row.id + suffix, fmt::format(fmt::runtime(row.name), index), *value, row.divisor});
  }
}

std::string name_of(const Workload& workload, unsigned gpu) {
  const OwnerName& owner = workload.owner->name;
  std::string name(name_of(owner.kind));
  char separator = ' ';
  for (const std::string* part :
       {&owner.pod_namespace, &owner.pod, &owner.container, &owner.slurm_job, &owner.unit, &owner.user}) {
    if (!part->empty()) name.append(1, std::exchange(separator, '/')).append(*part);
  }
  return workload.gpu_instance ? fmt::format("[{}:{}] {}", gpu, *workload.gpu_instance, name)
                               : fmt::format("[{}] {}", gpu, name);
}

/// FNV-1a, since an id must be the same in every build for its history to be kept.
std::uint32_t stable_hash(std::string_view text) {
  std::uint32_t hash = 2166136261U;
  for (const unsigned char c : text) hash = (hash ^ c) * 16777619U;
  return hash;
}

void add_workloads(const Gpu& gpu, std::vector<Chart>& charts) {
  constexpr std::size_t readable_part = 80;
  for (const Workload& workload : gpu.workloads) {
    if (!workload.now.utilization && !workload.now.memory) continue;
    const std::string name = name_of(workload, gpu.identity.index);
    const auto id = fmt::format("gpu{}_{:08x}", as_identifier(name.substr(1, readable_part)), stable_hash(name));
    if (const auto& share = workload.now.utilization)
      charts[workload_load].dimensions.push_back({id, name, *share * 10'000, 100});
    if (const auto& bytes = workload.now.memory)
      charts[workload_memory].dimensions.push_back({id, name, *bytes, mebibyte});
  }
}

}  // namespace

void add_needs(Needs& needs) {
  using enum Reading;
  for (const Row& row : gpu_rows()) needs.readings.add(row.slot);
  for (const Row& row : unit_rows()) needs.readings.add(row.slot);
  for (const Reading reading : {busy, mean_utilization, process_count, process_shares, graphics_activity})
    needs.readings.add(reading);
  needs.ledger = needs.health = needs.process_owners = needs.kubelet = needs.kubernetes_api = true;
}

std::vector<Chart> charts_of(const Snapshot& snapshot, unsigned memory_factor) {
  std::string of_gpus;
  for (const Gpu& gpu : snapshot.gpus)
    of_gpus += fmt::format("{} {} [{}]", of_gpus.empty() ? " for" : " |", gpu.identity.name, gpu.identity.index);
  std::vector<Chart> charts = empty_charts(of_gpus);
  for (const Gpu& gpu : snapshot.gpus) {
    const unsigned index = gpu.identity.index;
    add_rows(gpu_rows(), gpu.readings, index, memory_factor, charts);
    add_workloads(gpu, charts);
    // A GPU that is gone may have left its index to another.
    const auto has_index = [&](const Gpu& other) { return other.up() && other.identity.index == index; };
    if (gpu.up() || (!is_resting(gpu.state) && std::ranges::none_of(snapshot.gpus, has_index)))
      charts[up].dimensions.push_back(
          {fmt::format("device_up_{}", index), fmt::format("GPU:{}", index), gpu.up() ? 1.0 : 0});
  }
  for (const UnitSample& unit : snapshot.units) add_rows(unit_rows(), unit.readings, unit.index, memory_factor, charts);
  return charts;
}

}  // namespace gpumeter::netdata

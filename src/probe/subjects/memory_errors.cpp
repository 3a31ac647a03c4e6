#include <algorithm>

#include "probe/subject.hpp"

namespace gpumeter::probe {
namespace {

/// Reads every location that the card counts. A card that gives only a sum has it under the location `unknown`.
struct EccByLocation {
  std::bitset<std::size_t{ecc::kinds} * ecc::locations> unsupported;
  Value last_mode = std::unexpected(Absence::pending);

  Absence operator()(Gpu& gpu) {
    if (const Value mode = gpu.value(Reading::ecc_enabled); std::exchange(last_mode, mode) != mode) unsupported.reset();
    for (unsigned kind = 0; kind < ecc::kinds; ++kind) {
      bool located = false;
      for (unsigned location = 0; location < ecc::unknown_location; ++location) {
        const Part part = ecc::part(kind, location);
        if (unsupported[part] || !gpu.sample.asked.has({Reading::ecc_errors, part})) continue;
        const Value count = value_of(gpu.get<Fn::ecc_errors>(kind / 2, kind % 2, location));
        unsupported[part] = count == std::unexpected(Absence::unsupported);
        located = located || !unsupported[part];
        gpu.set({Reading::ecc_errors, part}, count);
      }
      const Slot unknown{Reading::ecc_errors, ecc::part(kind, ecc::unknown_location)};
      const bool only_sum = !located && gpu.sample.asked.has(unknown);
      gpu.set(unknown, only_sum ? gpu.value({Reading::ecc_error_sum, kind}) : std::unexpected(Absence::unsupported));
    }
    return Absence::none;
  }
};

template <std::size_t Which>
Value remapping(Gpu& gpu, unsigned /*item*/) {
  const auto rows = gpu.get<Fn::remapped_rows>();
  return rows ? number(std::get<Which>(*rows)) : value_of(rows);
}

Absence read_banks(Gpu& gpu) {
  const auto banks = gpu.get<Fn::remap_histogram>();
  if (!banks) return absence_of(banks.error());
  Part part = spare_rows::all;
  for (const unsigned count : {banks->max, banks->high, banks->partial, banks->low, banks->none}) {
    gpu.set({Reading::remap_banks, part++}, number(count));
  }
  return Absence::none;
}

}  // namespace

Subject memory_errors(Gpu& /*gpu*/) {
  using namespace nvml;
  return {
      {
          {Reading::ecc_enabled, every_minute, {field(fi_ecc_enabled), call<Fn::ecc_mode>()}},
          {Reading::ecc_pending, every_minute, {field(fi_ecc_pending)}},
          {{Reading::ecc_error_sum, 0}, every_minute, {field(fi_corrected_volatile)}},
          {{Reading::ecc_error_sum, 1}, every_minute, {field(fi_corrected_aggregate)}},
          {{Reading::ecc_error_sum, 2}, every_minute, {field(fi_uncorrected_volatile)}},
          {{Reading::ecc_error_sum, 3}, every_minute, {field(fi_uncorrected_aggregate)}},
          {Reading::sram_threshold_exceeded,
           every_minute,
           {member<Fn::sram_status, &SramStatus::threshold_exceeded>()}},
          {{Reading::retired_pages, cause::corrected}, every_minute, {field(fi_retired_corrected)}},
          {{Reading::retired_pages, cause::uncorrected}, every_minute, {field(fi_retired_uncorrected)}},
          {Reading::retirement_pending, every_minute, {field(fi_retired_pending)}},
          {{Reading::remapped_rows, cause::corrected}, every_minute, {field(fi_remapped_corrected), Way{remapping<0>}}},
          {{Reading::remapped_rows, cause::uncorrected},
           every_minute,
           {field(fi_remapped_uncorrected), Way{remapping<1>}}},
          {Reading::remap_pending, every_minute, {field(fi_remap_pending), Way{remapping<2>}}},
          {Reading::remap_failed, every_minute, {field(fi_remap_failed), Way{remapping<3>}}},
      },
      {
          {{Reading::ecc_errors}, every_minute, EccByLocation{}, {Reading::ecc_enabled, Reading::ecc_error_sum}},
          {{Reading::remap_banks}, every_minute, read_banks},
      },
  };
}

}  // namespace gpumeter::probe

#include "views/top/meters.hpp"

#include <fmt/core.h>

#include "views/format.hpp"
#include "views/summary.hpp"

namespace gpumeter::views::tui {
namespace {

std::optional<double> share_of(double value, std::optional<double> most) {
  return most > 0.0 ? std::optional(value / *most) : std::nullopt;
}

Measure measure_heat(const Value& celsius) {
  constexpr double hottest = 100;
  if (!celsius) return {};
  const Cell cell = heat_cell(*celsius, true);
  return {cell, true, *celsius / hottest, hottest, cell.tone == Tone::plain ? Tone::good : cell.tone};
}

Measure measure_power(const Readings& readings) {
  const Value watts = readings.get(Reading::power);
  const auto limit = if_known(readings.get(Reading::power_limit));
  return watts ? Measure{{power_text(*watts, readings)}, true, share_of(*watts, limit), limit} : Measure{};
}

Measure measure_traffic(Meter meter, const Readings& readings) {
  const auto traffic = traffic_of(meter, readings);
  if (!traffic) return {};
  const double sum = traffic->first + traffic->second;
  return {{rate_text(sum), sum > 0 ? Tone::plain : Tone::faint}, true};
}

}  // namespace

Measure measure_ratio(std::optional<double> ratio) {
  if (!ratio) return {};
  return {{percent_text(*ratio), *ratio > 0 ? Tone::plain : Tone::faint}, true, ratio, 1.0};
}

Measure measure_memory(std::optional<double> used, std::optional<double> total) {
  constexpr double nearly_full = 0.95;
  if (!used || !total) return {bytes_cell(used), used.has_value()};
  const auto share = share_of(*used, total);
  return {{bytes_text(*used) + "/" + bytes_text(*total)},
          true,
          share,
          total,
          share >= nearly_full ? Tone::warning : Tone::good};
}

Measure measure(Meter meter, const Gpu& gpu, const Slice* slice) {
  const Readings& readings = slice != nullptr ? slice->readings : gpu.readings;
  const auto ratio = [&](Reading reading) { return measure_ratio(if_known(readings.get(reading))); };
  switch (meter) {
    case Meter::load:
      return slice != nullptr ? ratio(Reading::graphics_activity) : measure_ratio(if_known(gpu.load()));
    case Meter::memory: {
      const auto [used, total] = memory_of(readings);
      return measure_memory(used, total);
    }
    case Meter::bus:
      return ratio(Reading::memory_bandwidth);
    case Meter::temperature:
      return measure_heat(readings.get(Reading::temperature));
    case Meter::power:
      return measure_power(readings);
    case Meter::sm:
      return ratio(Reading::sm_activity);
    case Meter::tensor:
      return ratio(Reading::tensor_activity);
    case Meter::encoder:
      return ratio(Reading::encoder_utilization);
    case Meter::decoder:
      return ratio(Reading::decoder_utilization);
    default:
      return measure_traffic(meter, readings);
  }
}

std::optional<std::pair<double, double>> traffic_of(Meter meter, const Readings& readings) {
  const auto both_ways = [&](Reading reading) {
    const Value sent = readings.get({reading, direction::transmit});
    const Value received = readings.get({reading, direction::receive});
    return sent && received ? std::optional(std::pair(*sent, *received)) : std::nullopt;
  };
  if (meter == Meter::nvlink) return both_ways(Reading::nvlink_throughput);
  const auto continuous = both_ways(Reading::pcie_throughput);
  return continuous ? continuous : both_ways(Reading::pcie_spot_throughput);
}

Cell bytes_cell(std::optional<double> bytes) { return bytes ? Cell{bytes_text(*bytes)} : unknown; }

Cell energy_cell(std::optional<double> joules) {
  if (!joules) return unknown;
  double amount = *joules / 3600;
  std::string_view prefixes = " kMG";
  for (; amount >= 999.5 && prefixes.size() > 1; prefixes.remove_prefix(1)) amount /= 1000;
  return {fmt::format("{:.{}f}{}Wh", amount, amount < 99.95 ? 1 : 0, prefixes.substr(0, prefixes[0] == ' ' ? 0 : 1))};
}

Cell idleness(const Workload& workload) {
  const auto idle = workload.now.idle;
  if (idle >= least_idle) return {"idle " + duration_text(*idle), Tone::warning};
  return idle > 0.0 && workload.busy == 0.0 ? Cell{"idle", Tone::warning} : Cell{};
}

}  // namespace gpumeter::views::tui

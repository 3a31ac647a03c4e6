#pragma once

// A reading may come in parts: one per clock, per fan, or per link and direction. A part is a position on up to three
// axes, counted like a number whose last axis changes fastest.

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gpumeter {

using Part = std::uint16_t;

struct Axis {
  std::string_view label;
  unsigned size;
  std::span<const std::string_view> names{};  ///< empty where positions are plain numbers
};

/// The label and value on each axis: part 3 of {link, direction} is link="1", direction="receive".
std::vector<std::pair<std::string_view, std::string>> coordinates(std::span<const Axis> axes, Part part);

constexpr unsigned most_gpus = 64;
constexpr unsigned most_links = 36;
constexpr unsigned most_fans = 24;

// Where NVML numbers the same things, the order is NVML's.
// NOLINTBEGIN(performance-enum-size): these convert to Part
namespace clock_part {
enum : Part { graphics, sm, memory, video };
}
namespace threshold {
enum : Part { shutdown, slowdown, memory_max, gpu_max };
}
namespace direction {
enum : Part { transmit, receive, size };
}
namespace precision {
enum : Part { fp64, fp32, fp16 };
}
/// Up to display_clocks, a reason's number is its bit in the driver's mask.
namespace throttle {
enum : Part {
  idle,
  applications_clocks,
  sw_power_cap,
  hw_slowdown,
  sync_boost,
  sw_thermal,
  hw_thermal,
  hw_power_brake,
  display_clocks,
  thermal
};
}  // namespace throttle
namespace pcie_error {
enum : Part { correctable, non_fatal, fatal };
}
namespace nvlink_error {
enum : Part { replay, recovery, crc_flit, crc_data, receive, symbol, effective, integrity, discard, size };
}
namespace policy {
enum : Part { power, thermal, sync_boost, board_limit, low_utilization, reliability, application_clocks, base_clocks };
}
namespace tensor_pipe {
enum : Part { dfma, hmma, imma };
}
namespace cycle {
enum : Part { elapsed, sm, mma, dmma, hmma, imma, dfma, integer, fp64, fp32, fp16 };
}
namespace nvlink_count {
enum : Part {
  transmit_packets,
  transmit_bytes,
  receive_packets,
  receive_bytes,
  receive_errors,
  recovered,
  not_recovered,
  recovery_events,
  symbol_errors,
  effective_errors
};
}  // namespace nvlink_count
namespace spare_rows {
enum : Part { all, many, some, few, none };
}
namespace cause {
enum : Part { corrected, uncorrected };
}
// NOLINTEND(performance-enum-size)

namespace ecc {
// Severity by scope.
constexpr unsigned corrected_volatile = 0;
constexpr unsigned corrected_aggregate = 1;
constexpr unsigned uncorrected_volatile = 2;
constexpr unsigned uncorrected_aggregate = 3;
constexpr unsigned kinds = 4;

constexpr unsigned locations = 9;  ///< NVML's eight, then `unknown`
constexpr unsigned unknown_location = 8;
constexpr Part part(unsigned kind, unsigned location) { return static_cast<Part>((kind * locations) + location); }
}  // namespace ecc

namespace parts {

template <class... Names>
constexpr std::array<std::string_view, sizeof...(Names)> names(Names... list) {
  return {list...};
}
constexpr Axis named(std::string_view label, std::span<const std::string_view> list) {
  return {label, static_cast<unsigned>(list.size()), list};
}

inline constexpr auto clocks = names("graphics", "sm", "memory", "video");
inline constexpr auto thresholds = names("shutdown", "slowdown", "memory_max", "gpu_max");
inline constexpr auto directions = names("transmit", "receive");
inline constexpr auto precisions = names("fp64", "fp32", "fp16");
inline constexpr auto reasons = names("idle", "applications_clocks", "sw_power_cap", "hw_slowdown", "sync_boost",
                                      "sw_thermal", "hw_thermal", "hw_power_brake", "display_clocks", "thermal");
inline constexpr auto pcie_errors = names("correctable", "non_fatal", "fatal");
inline constexpr auto nvlink_errors =
    names("replay", "recovery", "crc_flit", "crc_data", "receive", "symbol", "effective", "integrity", "discard");
inline constexpr auto severities = names("corrected", "uncorrected");
inline constexpr auto scopes = names("volatile", "aggregate");
inline constexpr auto locations =
    names("l1", "l2", "dram", "register_file", "texture", "texture_shared", "cbu", "sram", "unknown");
inline constexpr auto policies = names("power", "thermal", "sync_boost", "board_limit", "low_utilization",
                                       "reliability", "application_clocks", "base_clocks");
inline constexpr auto tensor_pipes = names("dfma", "hmma", "imma");
inline constexpr auto cycles =
    names("elapsed", "sm", "mma", "dmma", "hmma", "imma", "dfma", "integer", "fp64", "fp32", "fp16");
inline constexpr auto nvlink_counts =
    names("transmit_packets", "transmit_bytes", "receive_packets", "receive_bytes", "receive_errors", "recovered",
          "not_recovered", "recovery_events", "symbol_errors", "effective_errors");
inline constexpr auto spares = names("all", "many", "some", "few", "none");
inline constexpr auto sensors = names("intake", "exhaust", "board");

inline constexpr Axis link{"link", most_links};
inline constexpr std::array<Axis, 0> whole{};
inline constexpr std::array by_clock{named("clock", clocks)};
inline constexpr std::array by_threshold{named("threshold", thresholds)};
inline constexpr std::array by_fan{Axis{"fan", most_fans}};
inline constexpr std::array by_direction{named("direction", directions)};
inline constexpr std::array by_precision{named("precision", precisions)};
inline constexpr std::array by_reason{named("reason", reasons)};
inline constexpr std::array by_pcie_error{named("severity", pcie_errors)};
inline constexpr std::array by_link{link};
inline constexpr std::array by_link_direction{link, named("direction", directions)};
inline constexpr std::array by_nvlink_error{named("type", nvlink_errors)};
inline constexpr std::array by_link_error{link, named("type", nvlink_errors)};
inline constexpr std::array by_ecc_kind{named("severity", severities), named("scope", scopes)};
inline constexpr std::array by_ecc{named("severity", severities), named("scope", scopes), named("location", locations)};
inline constexpr std::array by_cause{named("cause", severities)};
inline constexpr std::array by_policy{named("policy", policies)};
inline constexpr std::array by_tensor_pipe{named("pipe", tensor_pipes)};
inline constexpr std::array by_cycle{named("of", cycles)};
inline constexpr std::array by_engine{Axis{"engine", 8}};
inline constexpr std::array by_nvlink_count{named("count", nvlink_counts)};
inline constexpr std::array by_spares{named("spare_rows", spares)};
inline constexpr std::array by_peer{Axis{"peer", most_gpus}};
inline constexpr std::array by_sensor{named("sensor", sensors)};

}  // namespace parts
}  // namespace gpumeter

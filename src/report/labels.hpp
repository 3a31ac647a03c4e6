#pragma once

// Tells the agent's labels from those that the scrape has added.

#include "report/history.hpp"
#include "report/store.hpp"

namespace gpumeter::report {

namespace family {
constexpr std::string_view held = "gpu_workload_held_seconds_total";
constexpr std::string_view busy = "gpu_workload_busy_seconds_total";
constexpr std::string_view joules = "gpu_workload_energy_joules_total";
constexpr std::string_view start = "gpu_workload_start_timestamp_seconds";
constexpr std::string_view info = "gpu_workload_info";
constexpr std::string_view gpu_info = "gpu_info";
}  // namespace family

struct FleetGpu {
  std::string uuid;
  std::string model{};                                            ///< empty if unknown
  std::set<std::pair<std::string, std::string>> target_labels{};  ///< of any target that has served it
};

/// Empty if there is none.
std::string_view label_of(const Labels& labels, std::string_view name);

/// Takes what a `gpu_info` series, or one of the permanent idle account, says of its GPU.
void describe(FleetGpu& gpu, const Labels& labels);

/// Adds a workload series to its track. Where `node_label` is empty, the usual labels are tried.
void enter(History& history, const Series& series, const FleetGpu& gpu, std::string_view node_label);

}  // namespace gpumeter::report

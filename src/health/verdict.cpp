#include "health/verdict.hpp"

#include <fmt/core.h>

#include "health/xids.hpp"

namespace gpumeter::health {
namespace {

using enum Action;
using Problems = std::vector<Problem>;

void add_state(const Gpu& gpu, Problems& problems) {
  const std::string call = gpu.failed_call.empty() ? "the driver" : gpu.failed_call;
  if (gpu.state == GpuState::lost) problems.push_back({"lost", reboot, "The GPU is lost"});
  if (gpu.state == GpuState::stalled) problems.push_back({"stalled", reset, fmt::format("No answer from {}", call)});
  if (gpu.state == GpuState::failed) problems.push_back({"failing", reset, fmt::format("Only errors from {}", call)});
}

void add_xids(const Gpu& gpu, Problems& problems) {
  for (const auto& [code, xid] : gpu.xids) {
    if (!xid.since_reset) continue;
    const XidMeaning meaning = meaning_of(code);
    if (meaning.action >= reset || meaning.warns)
      problems.push_back({fmt::format("xid_{}", code), meaning.action, fmt::format("XID {}: {}", code, meaning.text)});
  }
}

void add_memory(const Readings& readings, Problems& problems) {
  const auto is_set = [&](Slot slot) { return readings.get(slot).value_or(0) > 0; };
  constexpr unsigned uncorrected_volatile = 2;
  if (const double errors = readings.get({Reading::ecc_error_sum, uncorrected_volatile}).value_or(0); errors > 0)
    problems.push_back(
        {"ecc_uncorrected", reset, fmt::format("Uncorrected memory errors since the last reset: {}", errors)});
  if (is_set(Reading::remap_failed))
    problems.push_back({"remap_failed", replace, "A memory row could not be remapped"});
  if (is_set(Reading::sram_threshold_exceeded))
    problems.push_back({"sram_errors", replace, "Too many uncorrected SRAM errors"});
  if (is_set(Reading::remap_pending) || is_set(Reading::retirement_pending))
    problems.push_back({"remap_pending", reset, "Bad memory stays in use until the next reset"});
}

void add_links(const Gpu& gpu, Problems& problems) {
  const Readings& readings = gpu.readings;
  // With none up, the card has no bridge.
  const double up = readings.get(Reading::nvlink_links_up).value_or(0);
  if (const double all = readings.get(Reading::nvlink_links).value_or(0); up > 0 && up < all)
    problems.push_back({"nvlink_down", reset, fmt::format("Only {} of {} NVLinks are up", up, all)});
  if (readings.get(Reading::fabric_healthy) == 0.0)
    problems.push_back({"fabric", reset, "The NVSwitch fabric is unhealthy"});

  // An idle GPU slows its link to save power, and one that shares the host's memory has no real link.
  const bool working = gpu.load().value_or(0) >= 0.5 && readings.get(Reading::performance_state).value_or(0) <= 2;
  if (!working || readings.get(Reading::memory_unified)) return;
  const Value generation = readings.get(Reading::pcie_generation);
  const Value lanes = readings.get(Reading::pcie_lanes);
  const double best_generation = readings.get(Reading::pcie_generation_max).value_or(0);
  const double most_lanes = readings.get(Reading::pcie_lanes_max).value_or(0);
  if (generation && lanes && (*generation < best_generation || *lanes < most_lanes)) {
    problems.push_back({"pcie_degraded", none,
                        fmt::format("PCIe runs at gen {} x{} under load, not gen {} x{}", *generation, *lanes,
                                    best_generation, most_lanes)});
  }
}

void add_driver_advice(const Readings& readings, Problems& problems) {
  constexpr double wants_reboot = 2;
  constexpr double wants_drained_peers = 3;
  const double advice = readings.get(Reading::recovery_action).value_or(0);
  if (advice == wants_drained_peers) {
    problems.push_back({"recovery_action", restart_application, "The driver asks for peer traffic to stop"});
  } else if (advice > 0) {
    const Action action = advice == wants_reboot ? reboot : reset;
    problems.push_back({"recovery_action", action, fmt::format("The driver asks for a {}", name_of(action))});
  }
  const auto held = [&](Part reason) { return readings.get({Reading::throttled, reason}) == 1.0; };
  if (held(throttle::hw_thermal) || held(throttle::hw_power_brake) || held(throttle::hw_slowdown)) {
    const char* cause = held(throttle::hw_power_brake) ? " on the power supply's signal" : "";
    problems.push_back(
        {"hardware_throttling", none,
         fmt::format("The hardware has cut the clocks{}", held(throttle::hw_thermal) ? " for heat" : cause)});
  }
}

}  // namespace

Verdict judge(const Gpu& gpu) {
  Verdict verdict;
  Problems& problems = verdict.problems;
  add_state(gpu, problems);
  add_xids(gpu, problems);
  add_driver_advice(gpu.readings, problems);
  add_memory(gpu.readings, problems);
  add_links(gpu, problems);
  std::ranges::stable_sort(problems, std::greater{}, &Problem::action);
  if (!problems.empty() && problems.front().action >= reset) {
    verdict.status = HealthStatus::failed;
  } else if (gpu.up()) {
    verdict.status = problems.empty() ? HealthStatus::good : HealthStatus::warning;
  }
  return verdict;
}

}  // namespace gpumeter::health

#include "health/verdict.hpp"

#include <fmt/core.h>

#include "health/xids.hpp"

namespace gpumeter::health {
namespace {

using enum Action;
using Problems = std::vector<Problem>;

/// A problem that one reading shows by being above 0.
struct Flag {
  Slot slot;
  const char* reason;
  Action action;
  const char* text;
};

// clang-format off
const auto flags = std::to_array<Flag>({
  {Reading::remap_failed, "remap_failed", replace, "A memory row could not be remapped"},
  {Reading::sram_threshold_exceeded, "sram_errors", replace, "Too many uncorrected SRAM errors"},
  {{Reading::ecc_error_sum, ecc::uncorrected_volatile}, "ecc_uncorrected", reset, "Uncorrected memory errors since the last reset"},
  {Reading::remap_pending, "remap_pending", reset, "A bad memory row stays in use until the next reset"},
  {Reading::retirement_pending, "retirement_pending", reset, "A bad memory page stays in use until the next reset"},
});
// clang-format on

/// The status of a peer is lost when the peer is.
bool says_lost(const Readings::Entry& entry) {
  return entry.absence == Absence::lost && entry.slot.reading != Reading::peer_status;
}

void add_state(const Gpu& gpu, Problems& problems) {
  const std::string call = gpu.failed_call.empty() ? "the driver" : gpu.failed_call;
  const bool awaits_reset =
      gpu.failed_answer == "RESET_REQUIRED" || std::ranges::any_of(gpu.readings.entries(), says_lost);
  if (awaits_reset) return problems.push_back({"reset_required", reset, "The GPU answers that it needs a reset"});
  if (gpu.state == GpuState::lost) problems.push_back({"lost", reboot, "The GPU is lost"});
  if (gpu.state == GpuState::missing)
    problems.push_back(
        {"missing", reboot,
         fmt::format("The GPU is on the bus at {}, but the driver does not list it", gpu.identity.pci_bus_id)});
  if (!gpu.fault_is_sure) return;
  if (gpu.state == GpuState::stalled) problems.push_back({"stalled", reset, fmt::format("No answer from {}", call)});
  if (gpu.state == GpuState::failed) problems.push_back({"failing", reset, fmt::format("Only errors from {}", call)});
}

void add_xids(const Gpu& gpu, Problems& problems) {
  for (const auto& [code, xid] : gpu.xids) {
    if (!xid.since_reset) continue;
    const XidMeaning meaning = meaning_of(code, xid.fatal);
    if (meaning.spoils_verdict())
      problems.push_back({fmt::format("xid_{}", code), meaning.action, fmt::format("XID {}: {}", code, meaning.text)});
  }
}

Problem driver_advice(double advice) {
  constexpr double wants_reboot = 2;
  constexpr double wants_drained_peers = 3;
  if (advice == wants_drained_peers)
    return {"recovery_action", restart_application, "The driver asks for peer traffic to stop"};
  const Action action = advice == wants_reboot ? reboot : reset;
  return {"recovery_action", action, fmt::format("The driver asks for a {}", name_of(action))};
}

void add_throttling(const Readings& readings, Problems& problems) {
  const auto held = [&](Part reason) { return readings.get({Reading::throttled, reason}) == 1.0; };
  if (!held(throttle::hw_thermal) && !held(throttle::hw_power_brake) && !held(throttle::hw_slowdown)) return;
  const char* cause = held(throttle::hw_power_brake) ? " on the power supply's signal" : "";
  problems.push_back(
      {"hardware_throttling", none,
       fmt::format("The hardware has cut the clocks{}", held(throttle::hw_thermal) ? " for heat" : cause)});
}

/// An idle GPU slows its link to save power, and one that shares the host's memory has no real link.
void add_pcie(const Gpu& gpu, Problems& problems) {
  const Readings& readings = gpu.readings;
  const bool working = gpu.load().value_or(0) >= 0.5 && readings.get(Reading::performance_state).value_or(0) <= 2;
  if (!working || readings.get(Reading::memory_unified)) return;
  const Value generation = readings.get(Reading::pcie_generation);
  const Value lanes = readings.get(Reading::pcie_lanes);
  if (!generation || !lanes) return;
  const double best_generation = readings.get(Reading::pcie_generation_max).value_or(*generation);
  const double most_lanes = readings.get(Reading::pcie_lanes_max).value_or(*lanes);
  if (*generation >= best_generation && *lanes >= most_lanes) return;
  problems.push_back({"pcie_degraded", none,
                      fmt::format("PCIe runs at gen {} x{} under load, not gen {} x{}", *generation, *lanes,
                                  best_generation, most_lanes)});
}

}  // namespace

/// Not every link is wired: a card may have no bridge, or one of three. MIG turns them all off.
double Judge::links_expected(const Readings& readings, double links_of_peers) {
  constexpr double registered = 3;
  const double up = readings.get(Reading::nvlink_links_up).value_or(0);
  most_links_up_ = readings.get(Reading::mig_enabled) == 1.0 ? 0 : std::max(most_links_up_, up);
  const bool is_wired = most_links_up_ > 0 || (links_of_peers > 0 && readings.get(Reading::fabric_state));
  if (!is_wired || readings.get(Reading::mig_enabled) == 1.0) return 0;
  const bool on_switches = readings.get(Reading::fabric_state) == registered;
  return std::max({most_links_up_, links_of_peers, on_switches ? readings.get(Reading::nvlink_links).value_or(0) : 0});
}

Problems Judge::find_problems(const Gpu& gpu, double links_of_peers) {
  Problems problems;
  const auto read = [&](Slot slot, std::string_view reason) {
    const Value value = gpu.readings.get(slot);
    const auto former = std::ranges::find(lasting_, reason, &Problem::reason);
    const bool unknown = !gpu.up() || (!value && value.error() != Absence::unsupported);
    if (unknown && former != lasting_.end()) problems.push_back(*former);
    return value;
  };
  add_state(gpu, problems);
  // A dead GPU can keep the whole driver from starting, which mends nothing.
  for (const Problem& former : lasting_) {
    const bool of_state = former.reason == "lost" || former.reason == "missing" || former.reason == "reset_required" ||
                          former.reason == "stalled" || former.reason == "failing";
    if (of_state && !gpu.up() && problems.empty()) problems.push_back(former);
  }
  if (const Value advice = read(Reading::recovery_action, "recovery_action"); advice.value_or(0) > 0)
    problems.push_back(driver_advice(*advice));
  for (const Flag& flag : flags) {
    if (read(flag.slot, flag.reason).value_or(0) > 0) problems.push_back({flag.reason, flag.action, flag.text});
  }
  const double expected = links_expected(gpu.readings, links_of_peers);
  if (const Value up = read(Reading::nvlink_links_up, "nvlink_down"); up && *up < expected)
    problems.push_back({"nvlink_down", reset, fmt::format("Only {} of {} NVLinks are up", *up, expected)});
  if (read(Reading::fabric_healthy, "fabric") == 0.0)
    problems.push_back({"fabric", reset, "The NVSwitch fabric is unhealthy"});
  if (gpu.readings.get(Reading::fabric_healthy) == std::unexpected(Absence::pending) &&
      gpu.readings.get(Reading::fabric_state))
    problems.push_back(
        {"fabric_waiting", none, "The GPU has not joined the NVSwitch fabric; see that Fabric Manager runs"});
  return problems;
}

Verdict Judge::judge(const Gpu& gpu, double links_of_peers) {
  if (!is_resting(gpu.state)) {
    lasting_ = find_problems(gpu, links_of_peers);
    was_up_ = gpu.up();
  }
  Verdict verdict{.problems = lasting_};
  Problems& problems = verdict.problems;
  add_xids(gpu, problems);
  add_throttling(gpu.readings, problems);
  add_pcie(gpu, problems);
  std::ranges::stable_sort(problems, std::greater{}, &Problem::action);
  if (!problems.empty() && problems.front().action >= reset) {
    verdict.status = HealthStatus::failed;
  } else if (was_up_) {
    verdict.status = problems.empty() ? HealthStatus::good : HealthStatus::warning;
  }
  return verdict;
}

}  // namespace gpumeter::health

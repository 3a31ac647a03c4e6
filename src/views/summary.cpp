#include "views/summary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace gpumeter::views {

MemoryUse memory_of(const Readings& readings) {
  const bool unified = readings.get(Reading::memory_unified).has_value();
  return {if_known(readings.get(unified ? Reading::unified_memory_processes : Reading::memory_used)),
          if_known(readings.get(unified ? Reading::unified_memory_total : Reading::memory_total))};
}

std::string throttling_of(const Readings& readings) {
  const auto held = [&](Part reason) { return readings.get({Reading::throttled, reason}) == 1.0; };
  std::vector<std::string_view> reasons;
  if (held(throttle::hw_thermal) || held(throttle::sw_thermal)) reasons.emplace_back("heat");
  if (held(throttle::hw_power_brake)) reasons.emplace_back("power brake");
  if (held(throttle::hw_slowdown) && reasons.empty()) reasons.emplace_back("hardware slowdown");
  // Some GeForces show the cap while they idle.
  if (held(throttle::sw_power_cap) && readings.get(Reading::utilization) != 0.0) reasons.emplace_back("power cap");
  return fmt::to_string(fmt::join(reasons, ", "));
}

std::vector<const Workload*> holders_of(const Gpu& gpu, const Slice* slice) {
  const auto gpu_instance = slice != nullptr ? std::optional(slice->gpu_instance) : std::nullopt;
  std::vector<const Workload*> holders;
  for (const Workload& workload : gpu.workloads) {
    const Workload::Present& now = workload.now;
    if (workload.gpu_instance != gpu_instance || workload.owner->name.kind == OwnerKind::idle) continue;
    const auto is_its = [&](const Process& process) {
      return process.use.lists != 0 && process.use.gpu_instance == gpu_instance &&
             process.owner->name == workload.owner->name;
    };
    const bool nameless = workload.owner->name.kind == OwnerKind::unattributed;
    const bool present = now.allocated == true || now.memory > 0.0 || (!nameless && now.idle);
    if (present || std::ranges::any_of(gpu.processes, is_its)) holders.push_back(&workload);
  }
  std::ranges::stable_sort(holders, std::greater{},
                           [](const Workload* one) { return std::pair(one->now.utilization, one->now.memory); });
  return holders;
}

Cell vacancy(const Gpu& gpu, const Slice* slice) {
  const Readings& readings = slice != nullptr ? slice->readings : gpu.readings;
  if (slice == nullptr && readings.get(Reading::mig_enabled) == 1.0)
    return {"MIG, " + counted(gpu.slices.size(), "slice"), Tone::faint};
  const Value processes = readings.get(Reading::process_count);
  if (!processes) return {"cannot list processes", Tone::faint};
  // In a container the driver may hide other processes, but not the memory that they use.
  constexpr double most_when_free = 1U << 29U;
  if (*processes > 0 || memory_of(readings).used > most_when_free) return {"in use, owner unknown", Tone::warning};
  return gpu.health.status == HealthStatus::failed ? Cell{"unfit", Tone::bad} : Cell{"free", Tone::good};
}

}  // namespace gpumeter::views

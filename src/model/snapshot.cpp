#include "model/snapshot.hpp"

namespace gpumeter {

std::string Gpu::state_text() const {
  return std::string(name_of(state)) + (failed_call.empty() ? "" : " in " + failed_call);
}

Value Gpu::load() const {
  if (slices.empty()) return readings.get(Reading::utilization);
  double sum = 0;
  for (const Slice& slice : slices) {
    const Value activity = slice.readings.get(Reading::graphics_activity);
    if (!activity || !slice.weight) return activity ? std::unexpected(Absence::unsupported) : activity;
    sum += *activity * *slice.weight;
  }
  return sum;
}

bool Snapshot::has_every_gpu() const {
  // A driver that is slow to start, or that has crashed in one call, may yet answer.
  const bool may_come = driver.state == DriverState::starting || driver.state == DriverState::crashed ||
                        (driver.state == DriverState::stalled && gpus.empty());
  const bool attached = driver.state == DriverState::ok || driver.state == DriverState::stalled;
  return !may_come && (!attached || gpus.size() >= driver.gpu_count);
}

bool Snapshot::has_failure() const {
  if (driver.state != DriverState::ok) return driver.state != DriverState::starting && !is_resting(driver.state);
  const std::size_t up = gpus.size() - static_cast<std::size_t>(std::ranges::count_if(gpus, &Gpu::down));
  return up < std::min<std::size_t>(gpus.size(), driver.gpu_count);
}

}  // namespace gpumeter

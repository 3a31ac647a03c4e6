#include "agent/sleep_watch.hpp"

namespace gpumeter {
namespace {

constexpr Seconds scan_period = 60;
constexpr double idle_intervals = 6;
constexpr Seconds time_to_fall_asleep = 20;
constexpr double most_reluctance = 128;

/// A desktop keeps a graphics context on a GPU that it does not draw with, which does not keep that awake.
bool is_idle(const Gpu& gpu) {
  const auto computes = [](const Process& process) { return process.use.lists != ProcessSample::graphics; };
  const auto is_used = [&](Reading engine) { return gpu.readings.get(engine).value_or(0) > 0; };
  return gpu.readings.get(Reading::utilization) == 0.0 && !is_used(Reading::encoder_utilization) &&
         !is_used(Reading::decoder_utilization) && std::ranges::none_of(gpu.processes, computes);
}

}  // namespace

void SleepWatch::scan() {
  sleepers_ = bus_.gpus();
  if (std::ranges::any_of(sleepers_, [&](PciAddress gpu) { return bus_.power(gpu, "control") == "on"; }))
    sleepers_.clear();
}

bool SleepWatch::wants_rest(Seconds now) {
  if (now < next_check()) return phase_ != Phase::awake;
  if (now >= scan_at_) {
    scan();
    scan_at_ = now + scan_period;
  }
  check_at_ = sleepers_.empty() ? scan_at_ : now + std::min(config_.interval, 1.0);
  const auto sleeps = [&](PciAddress gpu) { return bus_.power(gpu, "runtime_status").starts_with("suspend"); };
  if (!sleepers_.empty() && std::ranges::all_of(sleepers_, sleeps)) {
    phase_ = Phase::asleep;
    has_slept_ = true;
    reluctance_ = 1;
  } else if (phase_ == Phase::asleep || (phase_ == Phase::dozing && now >= give_up_at_)) {
    if (phase_ == Phase::dozing) reluctance_ = std::min(4 * reluctance_, most_reluctance);
    phase_ = Phase::awake;
    used_at_ = now;
  }
  return phase_ != Phase::awake;
}

void SleepWatch::observe(const Snapshot& snapshot, bool in_demand, Seconds now) {
  // Servers are often set to suspend devices too, and their readings must have no gaps.
  const bool able = !sleepers_.empty() && snapshot.driver.may_sleep.value_or(has_slept_);
  if (!able || in_demand || snapshot.gpus.empty() || !std::ranges::all_of(snapshot.gpus, is_idle)) used_at_ = now;
  if (phase_ != Phase::awake || now - used_at_ < reluctance_ * idle_intervals * config_.interval) return;
  phase_ = Phase::dozing;
  give_up_at_ = now + time_to_fall_asleep;
}

}  // namespace gpumeter

#pragma once

#include "agent/config.hpp"
#include "model/snapshot.hpp"
#include "probe/bus.hpp"

namespace gpumeter {

/// Says when to leave the driver alone for a laptop's sake: an open handle keeps its GPU awake, and any call wakes it.
/// Initialising NVML reaches every GPU, so this holds only where all of them can sleep.
class SleepWatch {
 public:
  explicit SleepWatch(const AgentConfig& config) : config_(config), bus_(config.paths.sysfs) {}

  /// Call `wants_rest` by then.
  Seconds next_check() const { return config_.needs.health ? check_at_ : never; }
  bool wants_rest(Seconds now);

  /// `in_demand` says that someone is watching the readings.
  void observe(const Snapshot& snapshot, bool in_demand, Seconds now);

 private:
  enum class Phase : std::uint8_t { awake, dozing, asleep };

  void scan();

  const AgentConfig& config_;
  probe::Bus bus_;
  std::vector<PciAddress> sleepers_;  // empty unless the kernel may suspend them all
  bool has_slept_ = false;
  Phase phase_ = Phase::awake;
  Seconds check_at_ = 0;
  Seconds scan_at_ = 0;
  Seconds used_at_ = steady_now();
  Seconds give_up_at_ = 0;
  double reluctance_ = 1;  // grows each time that letting go did not put them to sleep
};

}  // namespace gpumeter

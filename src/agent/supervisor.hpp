#pragma once

#include <memory>
#include <vector>

#include "agent/probe_process.hpp"
#include "agent/quarantine.hpp"
#include "model/snapshot.hpp"

namespace gpumeter {

/// Keeps one probe running: it starts another after a crash, a reload of the driver, or when no GPU answers.
class Supervisor {
 public:
  explicit Supervisor(const AgentConfig& config) : config_(config) {}
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor();

  /// Call `step` when this descriptor is readable or that time has come.
  int fd() const { return probe_ ? probe_->channel().fd() : -1; }
  Seconds next_step() const;

  /// Returns what the probe has said.
  std::vector<probe::Message> step();

  /// Tells the running probe that other readings are wanted now.
  void replan();
  void set_watched(bool watched);

  /// Has everything read again, as after one of the driver's own events.
  void raise_alarm();

  /// Ends the probe and starts no other, for as long as there is a `reason`.
  void set_rest(std::optional<DriverState> reason);

  /// What still has the driver open; empty if nothing has.
  std::string holder() const;

  /// The driver's state as of the last step. A new probe keeps its predecessor's until it knows better.
  const DriverStatus& status() const { return status_; }

  /// The call that a GPU's thread is in, or else the driver's own thread; empty if neither is in one.
  std::string call_blocking(unsigned gpu_index) const;

  std::vector<CallCost> call_costs() const;
  Seconds detached_at() const { return detached_at_; }
  Restarts restarts() const { return restarts_; }

 private:
  probe::Plan plan() const;
  void start_probe();
  void note(const probe::Message& message);
  void probe_closed(const std::string& why);
  void check_for_stall();
  void retire(std::uint64_t Restarts::* reason, bool back_off);
  void end_probe();
  Seconds stalled_at() const;
  void set_state(DriverState state, std::string detail);
  Seconds give_up_at() const;

  const AgentConfig& config_;
  std::unique_ptr<ProbeProcess> probe_;
  std::vector<std::unique_ptr<ProbeProcess>> ending_;
  Quarantine quarantine_;
  DriverStatus status_;
  Restarts restarts_;
  std::array<CallCost, nvml::function_count> past_costs_{};

  Seconds start_at_ = 0;
  Seconds started_at_ = 0;
  Seconds detached_at_ = 0;
  Seconds back_off_ = 0;
  Seconds last_good_at_ = 0;
  bool has_reported_ = false;  // the running probe has given a status
  bool watched_ = false;
  bool resting_ = false;
  unsigned alarms_ = 0;
  Seconds may_alarm_at_ = 0;
  bool has_sampled_ = false;
  double patience_ = 1;  // doubles with each restart that brought no GPU back
};

}  // namespace gpumeter

#pragma once

#include "agent/health_keeper.hpp"
#include "agent/host_meter.hpp"
#include "agent/settings_source.hpp"
#include "agent/sleep_watch.hpp"
#include "agent/supervisor.hpp"
#include "model/latest_snapshot.hpp"

namespace gpumeter {

/// Turns what the probe says into Snapshots: one each round, and one whenever a state changes.
class Agent {
 public:
  /// Leaves a first Snapshot in `latest`, whose driver is `starting`.
  Agent(AgentConfig config, LatestSnapshot& latest);

  /// Waits for the next thing to do, for one of `others` or until `deadline`, and does it. Fails only if the simulator
  /// cannot read its scenario.
  Result<> step(std::span<pollfd> others, Seconds deadline = never);

  void want(const ReadingSet& readings);

  /// While it is released, the agent keeps out of the driver. `holder` is empty once it has let go.
  void set_released(bool released) { released_ = released; }
  std::string holder() const { return settings_.is_running() ? "nvidia-settings is running" : supervisor_.holder(); }

 private:
  void take(const DriverStatus& status);
  void take(Identity identity) { gpus_.identify(std::move(identity)); }
  void take(GpuSample sample);
  void take(UnitSample unit);
  void take(const XidEvent& event);
  void take(const probe::Plan& /*never sent to us*/) {}
  void take(const probe::Recording& /*never asked for*/) {}

  void take_news();
  void read_kernel_log();
  std::optional<DriverState> reason_to_rest();
  void publish_within(Seconds delay);
  void publish();
  void give_back_memory(Seconds now);

  AgentConfig config_;
  LatestSnapshot& latest_;
  Supervisor supervisor_;
  Bookkeeper books_;
  GpuTable gpus_;
  HealthKeeper health_;
  SleepWatch sleep_;
  SettingsSource settings_;
  std::map<unsigned, std::pair<Seconds, UnitSample>> units_;  // with the time of each
  std::string host_;
  HostMeter host_meter_;

  Seconds publish_at_ = 0;
  Seconds give_back_at_ = steady_now() + 0.5;  // once the first round is over
  bool has_started_up_ = false;
  bool ever_attached_ = false;
  bool released_ = false;
  std::uint64_t failed_rounds_ = 0;
  Seconds count_failure_at_ = 0;
  bool has_news_ = false;
  Seconds news_taken_at_ = 0;
  std::optional<Seconds> round_began_;
  DriverStatus reported_;
  DriverState published_state_ = DriverState::starting;
};

}  // namespace gpumeter

#pragma once

#include "agent/config.hpp"

namespace gpumeter {

/// Runs nvidia-settings, on a thread of its own, for GPUs of which NVML does not know all.
class SettingsSource {
 public:
  explicit SettingsSource(const AgentConfig& config) : config_(config) {}
  SettingsSource(const SettingsSource&) = delete;
  SettingsSource& operator=(const SettingsSource&) = delete;

  /// Starts a run if the sample has gaps, unless this round has had one.
  void consider(const GpuSample& sample);

  /// Readable when a run has ended, until `take`; -1 while none is under way.
  int fd() const;
  void take();
  bool is_running() const { return run_ != nullptr; }

  /// Adds to the GPUs' readings, and lists itself among the sources.
  void present(Snapshot& snapshot) const;

 private:
  struct Run;

  const AgentConfig& config_;
  std::shared_ptr<Run> run_;
  std::shared_ptr<const Run> last_;
  Seconds next_run_ = 0;
  Seconds back_off_ = 0;
};

}  // namespace gpumeter

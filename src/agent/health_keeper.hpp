#pragma once

#include "agent/bookkeeper.hpp"
#include "agent/kernel_log.hpp"

namespace gpumeter {

/// Brings XIDs, signs of a reset and readings together in each GPU's verdict.
class HealthKeeper {
 public:
  struct News {
    bool any = false;
    bool alarming = false;  ///< and the probe may not have heard of it
  };

  HealthKeeper(const AgentConfig& config, GpuTable& gpus, Bookkeeper& books);

  const KernelLog& log() const { return log_; }
  News read_log();

  /// Takes the lines of GPUs that were not known when they came.
  void place_strays();

  void take(const DriverStatus& status);
  void take(const XidEvent& event);

  /// For the sample that `record` has just taken. `detached_at` is when the last probe was ended.
  void take(GpuTable::Record& record, const Increases& increases, Seconds detached_at);

  void present(GpuTable::Record& record, Gpu& gpu);

 private:
  bool take(const health::KernelXid& line);
  void announce(GpuTable::Record& record, const XidEvent& event);
  void recall(GpuTable::Record& record);
  void note_reload();
  double links_of_peers(const Identity& gpu) const;

  const AgentConfig& config_;
  GpuTable& gpus_;
  Bookkeeper& books_;
  KernelLog log_;
  std::string epoch_;
  std::vector<health::KernelXid> strays_;
};

}  // namespace gpumeter

#pragma once

#include <atomic>
#include <optional>
#include <thread>

#include "probe/schedule.hpp"
#include "probe/session.hpp"

namespace gpumeter::probe {

/// One GPU: it attaches, sends a Sample each round, and attaches again after the GPU was lost. Its own thread takes
/// the first round, those that follow an event, and those that the Sweeper has not got to in time.
class Worker {
 public:
  Worker(Session& session, unsigned index);

  void stop() { alarm_.stop(); }
  void wake() { alarm_.ring(); }

  /// Does nothing while another thread is at it. The Sample waits in the channel for a flush.
  void take_round_if_due();

  unsigned index() const { return index_; }
  bool has(nvml::Device handle) const { return handle != nullptr && handle == handle_; }

  /// Asks for everything to be read again soon. Any thread may.
  void refresh();

 private:
  void run();
  void take_round();
  Return attach();
  void watch_events();

  Session& session_;
  unsigned index_;

  std::mutex working_;  // guards what follows, up to the atomics
  Seconds due_ = 0;
  Caller driver_;
  std::optional<Gpu> gpu_;
  std::optional<Schedule> schedule_;
  nvml::Device watched_ = nullptr;
  bool xids_watched_ = false;
  std::atomic<bool> refresh_wanted_ = false;
  std::atomic<nvml::Device> handle_ = nullptr;

  Alarm alarm_;
  std::jthread thread_;
};

}  // namespace gpumeter::probe

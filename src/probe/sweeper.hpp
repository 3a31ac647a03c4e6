#pragma once

#include <deque>
#include <thread>

#include "probe/worker.hpp"

namespace gpumeter::probe {

/// Reads all GPUs in turn on one thread, which costs less than waking a thread for each; the driver takes their
/// calls one at a time anyway. When a sweep is slow or stuck, the GPUs' own threads take over.
class Sweeper {
 public:
  Sweeper(Session& session, std::deque<Worker>& workers);
  Sweeper(const Sweeper&) = delete;
  Sweeper& operator=(const Sweeper&) = delete;

  /// `session.ending` must have been stopped.
  ~Sweeper();

  /// For when rounds are to come sooner than the one that it is waiting for.
  void wake() { alarm_.ring(); }

 private:
  void sweep();
  void stand_by();
  void call_for_help_at(Seconds time);
  Seconds next_deadline() const;

  Session& session_;
  std::deque<Worker>& workers_;
  Alarm alarm_;
  Fd timer_;  // moved on after each sweep, so that it wakes no one while all is well
  std::jthread sweeping_;
  std::jthread standing_by_;
};

}  // namespace gpumeter::probe

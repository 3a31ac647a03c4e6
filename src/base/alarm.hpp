#pragma once

#include <condition_variable>
#include <mutex>
#include <utility>

#include "base/clock.hpp"

namespace gpumeter {

/// Lets a thread sleep until a time, until it is rung, or until it is told to stop.
class Alarm {
 public:
  /// Returns false once stopped.
  bool sleep_until(Seconds deadline) {
    std::unique_lock lock(mutex_);
    const std::chrono::steady_clock::time_point until(as_duration(deadline));
    changed_.wait_until(lock, until, [this] { return rung_ || stopped_; });
    rung_ = false;
    return !stopped_;
  }
  bool sleep_for(Seconds time) { return sleep_until(steady_now() + time); }

  void ring() { set(rung_); }
  void stop() { set(stopped_); }
  bool stopped() {
    const std::scoped_lock lock(mutex_);
    return stopped_;
  }

 private:
  void set(bool& flag) {
    const std::scoped_lock lock(mutex_);
    flag = true;
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  bool rung_ = false;
  bool stopped_ = false;
};

}  // namespace gpumeter

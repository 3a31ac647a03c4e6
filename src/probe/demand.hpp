#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "probe/protocol.hpp"

namespace gpumeter::probe {

/// What the agent wants now. It changes with a reloaded list of fields, and as live views come and go. Any thread may
/// use it.
class Demand {
 public:
  explicit Demand(const Plan& plan) : wanted_(plan.wanted), watched_(plan.watched), alarms_(plan.alarms) {}

  bool watched() const { return watched_; }

  ReadingSet get() const {
    const std::scoped_lock lock(mutex_);
    return wanted_;
  }

  void set(const Plan& plan) {
    const std::scoped_lock lock(mutex_);
    const bool newly_watched = !watched_.exchange(plan.watched) && plan.watched;
    const bool changed = std::exchange(wanted_, plan.wanted) != plan.wanted;
    const bool alarmed = std::exchange(alarms_, plan.alarms) != plan.alarms;
    if (listener_ && (changed || newly_watched || alarmed)) listener_();
  }

  /// Once this returns, the former listener is not running and will not run again.
  void on_change(std::function<void()> listener) {
    const std::scoped_lock lock(mutex_);
    listener_ = std::move(listener);
  }

 private:
  mutable std::mutex mutex_;
  ReadingSet wanted_;
  std::atomic<bool> watched_;
  unsigned alarms_;
  std::function<void()> listener_;
};

}  // namespace gpumeter::probe

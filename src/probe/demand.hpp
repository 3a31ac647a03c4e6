#pragma once

#include <functional>
#include <mutex>

#include "model/catalog.hpp"

namespace gpumeter::probe {

/// The readings that the agent wants now, which change when it reloads a list of fields. Any thread may use it.
class Demand {
 public:
  explicit Demand(const ReadingSet& wanted) : wanted_(wanted) {}

  ReadingSet get() const {
    const std::scoped_lock lock(mutex_);
    return wanted_;
  }

  void set(const ReadingSet& wanted) {
    const std::scoped_lock lock(mutex_);
    wanted_ = wanted;
    if (listener_) listener_();
  }

  /// Once this returns, the former listener is not running and will not run again.
  void on_change(std::function<void()> listener) {
    const std::scoped_lock lock(mutex_);
    listener_ = std::move(listener);
  }

 private:
  mutable std::mutex mutex_;
  ReadingSet wanted_;
  std::function<void()> listener_;
};

}  // namespace gpumeter::probe

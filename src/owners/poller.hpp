#pragma once

#include <functional>
#include <thread>

#include "base/alarm.hpp"
#include "owners/context.hpp"

namespace gpumeter::owners {

/// Keeps the latest value of a source that must be polled, on a thread of its own. A poll that gives nothing leaves
/// the last good value in place.
template <class Value>
class Poller {
 public:
  struct Outcome {
    std::optional<Value> value;
    Seconds pause;  ///< until the next poll
  };

  Poller(ContextPtr context, std::function<Outcome()> poll) {
    context->begin_question();
    std::thread([shared = shared_, context = std::move(context), poll = std::move(poll)] {
      for (bool first = true;; first = false) {
        Outcome outcome = poll();
        if (outcome.value && shared->replace(std::move(*outcome.value))) context->announce_news();
        if (first) context->end_question();
        const Seconds polled_at = steady_now();
        if (!shared->alarm.sleep_until(polled_at + outcome.pause)) return;
        std::this_thread::sleep_for(as_duration(polled_at + least_pause - steady_now()));
      }
    }).detach();
  }
  Poller(const Poller&) = delete;
  Poller& operator=(const Poller&) = delete;
  ~Poller() { shared_->alarm.stop(); }

  /// Null until the source has answered.
  std::shared_ptr<const Value> latest() const {
    const std::scoped_lock lock(shared_->mutex);
    return shared_->value;
  }

  void poll_soon() { shared_->alarm.ring(); }

 private:
  static constexpr Seconds least_pause = 0.5;

  struct Shared {
    bool replace(Value next) {
      const std::scoped_lock lock(mutex);
      if (value && *value == next) return false;
      value = std::make_shared<const Value>(std::move(next));
      return true;
    }

    std::mutex mutex;
    std::shared_ptr<const Value> value;
    Alarm alarm;
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace gpumeter::owners

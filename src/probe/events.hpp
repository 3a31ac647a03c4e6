#pragma once

#include <deque>
#include <thread>

#include "probe/worker.hpp"

namespace gpumeter::probe {

/// The thread that waits for the driver's events. It reports XIDs itself, since the GPU's own thread may be stuck,
/// and has the GPU read again after any event.
class EventWatcher {
 public:
  EventWatcher(Session& session, std::deque<Worker>& workers);
  EventWatcher(const EventWatcher&) = delete;
  EventWatcher& operator=(const EventWatcher&) = delete;

  /// Interrupts the wait, once `session.ending` has been stopped.
  ~EventWatcher();

 private:
  std::atomic<bool> finished_ = false;
  std::jthread thread_;
};

}  // namespace gpumeter::probe

#pragma once

#include "push/destination.hpp"

namespace gpumeter::push {

/// Pushes to each destination at its interval, on a thread of its own, so that none can hold up anything else.
class Pushers {
 public:
  explicit Pushers(std::vector<std::unique_ptr<Destination>> destinations);
  Pushers(const Pushers&) = delete;
  Pushers& operator=(const Pushers&) = delete;

  /// Pushes once more, with all that is queued, so that the last increases are not lost, but waits a second at most.
  ~Pushers();

  /// Call with each new Snapshot.
  void offer(const SnapshotPtr& snapshot);
  std::vector<PushStatus> status() const;

 private:
  class Pusher;

  std::vector<std::shared_ptr<Pusher>> pushers_;
};

}  // namespace gpumeter::push

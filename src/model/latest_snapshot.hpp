#pragma once

#include <atomic>
#include <mutex>

#include "base/bell.hpp"
#include "model/history.hpp"

namespace gpumeter {

/// Where the agent's thread leaves each Snapshot for the outputs.
class LatestSnapshot {
 public:
  SnapshotPtr get() const {
    const std::scoped_lock lock(mutex_);
    return snapshot_;
  }
  void set(SnapshotPtr snapshot) {
    const std::scoped_lock lock(mutex_);
    snapshot_.swap(snapshot);
  }

  /// For an output that shows the CPU and memory of processes, which are read less often while none does.
  void note_viewer() { viewed_until_ = steady_now() + 60; }
  bool has_viewer() const { return steady_now() < viewed_until_; }

  /// For a live view, which gets a sample each second for as long as it keeps asking.
  void note_watcher() {
    const bool is_new = !has_watcher();
    watched_until_ = steady_now() + 10;
    note_viewer();
    if (is_new) new_watcher.ring();
  }
  bool has_watcher() const { return steady_now() < watched_until_; }

  Bell new_watcher;
  History history;

 private:
  mutable std::mutex mutex_;
  SnapshotPtr snapshot_;
  std::atomic<Seconds> viewed_until_ = 0;
  std::atomic<Seconds> watched_until_ = 0;
};

}  // namespace gpumeter

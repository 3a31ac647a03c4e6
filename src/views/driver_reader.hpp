#pragma once

#include "agent/agent.hpp"
#include "serve/host.hpp"

namespace gpumeter::views {

/// An agent inside a view, for a host on which none runs. It logs nothing and leaves nothing behind.
class DriverReader {
 public:
  /// It reads what `host.config.needs` asks for, at that config's interval.
  explicit DriverReader(Host host);

  /// The first Snapshot that has every GPU and, unless that takes long, every owner. It waits for no second sample.
  /// When the time is up it gives what there is. It fails only on a scenario that cannot be read.
  Result<SnapshotPtr> first(Seconds timeout);

  /// The next Snapshot; null if `stop_fd` became readable first.
  Result<SnapshotPtr> next(int stop_fd = -1);

  /// The latest Snapshot as soon as it is `enough`, or at `deadline`; null if `stop_fd` became readable first.
  Result<SnapshotPtr> until(const std::function<bool(const Snapshot&)>& enough, Seconds deadline, int stop_fd = -1);

  const Paths& paths() const { return host_.config.paths; }

 private:
  Host host_;
  LatestSnapshot latest_;
  Agent agent_;
};

}  // namespace gpumeter::views

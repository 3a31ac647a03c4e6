#pragma once

#include "base/fd.hpp"
#include "views/feed.hpp"

namespace gpumeter::views::tui {

/// One process of this host, which no later holder of its pid can be taken for.
class Target {
 public:
  /// Fails unless the process that has the pid now is the one that `host` shows. `procfs_given` is whether a flag has
  /// said where a simulated driver's pids are.
  static Result<Target> open(const HostView& host, const Gpu& gpu, const Process& process, bool procfs_given);

  Result<> send(int signal) const;

 private:
  explicit Target(Fd folder) : folder_(std::move(folder)) {}

  Fd folder_;  ///< its folder in /proc, which the kernel takes as a pidfd
};

}  // namespace gpumeter::views::tui

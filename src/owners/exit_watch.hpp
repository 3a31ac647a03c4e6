#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/fd.hpp"

namespace gpumeter::owners {

/// Learns of all exits in one system call. Until a process exits its pid cannot be reused, so /proc need not be read
/// each round to rule that out, which would be a third of all that gpumeter does.
class ExitWatch {
 public:
  explicit ExitWatch(const std::string& procfs);

  /// The process is watched for as long as the descriptor is kept. There is none before Linux 5.3, for a /proc whose
  /// pids are not our own, or when `watched` descriptors are as many as can be spared.
  Fd watch(std::uint32_t pid, std::size_t watched) const;

  /// Each pid is given once.
  std::vector<std::uint32_t> exited() const;

 private:
  Fd poller_;
  std::size_t most_watched_ = 0;
};

}  // namespace gpumeter::owners

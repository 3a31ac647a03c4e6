#pragma once

#include <vector>

#include "base/fd.hpp"
#include "health/kernel_line.hpp"

namespace gpumeter {

/// The kernel's log from now on. What it holds already was for an earlier agent to count.
class KernelLog {
 public:
  KernelLog() = default;
  explicit KernelLog(const std::string& rootfs);

  /// Empty if it can be read.
  const std::string& problem() const { return problem_; }

  /// Negative where the log is a plain file or a pipe that has ended, which would always be readable.
  int fd() const { return at_end_ ? -1 : file_.get(); }
  bool must_be_asked() const { return at_end_; }

  /// What has come, without waiting. A flood is taken a part at a time.
  std::vector<health::KernelNews> read();

 private:
  Fd file_;
  std::string problem_ = "it is not being read";
  std::string unfinished_;
  bool at_end_ = false;
};

}  // namespace gpumeter

#pragma once

#include <string>

namespace gpumeter {

/// Where the host's files are.
struct Paths {
  std::string rootfs = "/";
  std::string procfs = "/proc";
  std::string sysfs = "/sys";
  std::string runtime;  ///< empty for a program that keeps no state
};

}  // namespace gpumeter

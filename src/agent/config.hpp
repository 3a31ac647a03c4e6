#pragma once

#include <string>
#include <vector>

#include "base/clock.hpp"
#include "model/catalog.hpp"

namespace gpumeter {

struct Paths {
  std::string rootfs = "/";
  std::string procfs = "/proc";
  std::string sysfs = "/sys";
  std::string runtime;
};

/// How to reach a driver.
struct DriverConfig {
  std::string library;                   ///< empty to search for it
  std::vector<std::string> environment;  ///< for the probe, NAME=value
  bool use_gpm = true;
};

struct AgentConfig {
  Seconds interval = 5;
  Paths paths;
  DriverConfig driver;
  ReadingSet wanted;

  /// A sample older than this is no longer served.
  Seconds shelf_life() const { return 3 * interval; }
};

}  // namespace gpumeter

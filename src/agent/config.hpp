#pragma once

#include <string>
#include <vector>

#include "base/clock.hpp"
#include "model/needs.hpp"
#include "owners/config.hpp"

namespace gpumeter {

/// How to reach a driver.
struct DriverConfig {
  std::string library;                   ///< empty to search for it
  std::vector<std::string> environment;  ///< for the probe, NAME=value
  bool use_gpm = true;
};

struct AgentConfig {
  Seconds interval = 5;
  Paths paths;
  std::string load_procfs = "/proc";  ///< for the host's CPU and memory, which the simulator does not make up
  bool host_is_simulated = false;     ///< its files are there only once the simulator has been loaded
  DriverConfig driver;
  Needs needs;
  owners::Config owners;
  std::size_t most_workloads = 2048;

  /// With the paths and needs filled in.
  owners::Config for_owners() const;

  /// A sample older than this is no longer served.
  Seconds shelf_life() const { return 3 * interval; }
};

}  // namespace gpumeter

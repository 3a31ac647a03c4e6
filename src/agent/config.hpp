#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "model/needs.hpp"
#include "model/snapshot.hpp"
#include "owners/config.hpp"

namespace gpumeter {

/// Initialising takes up to 15 s on a host with many GPUs and no persistence daemon.
constexpr Seconds slowest_attach = 20;

/// How to reach a driver.
struct DriverConfig {
  std::string library;                   ///< empty to search for it
  std::vector<std::string> environment;  ///< for the probe, NAME=value
  bool use_gpm = true;
};

struct AgentConfig {
  Seconds interval = 5;
  Seconds least_shelf_life = 0;
  Paths paths;
  std::vector<std::string> agent_folders;  ///< where this host's agents keep their state
  std::string load_procfs = "/proc";       ///< for the host's CPU and memory, which the simulator does not make up
  bool host_is_simulated = false;          ///< its files are there only once the simulator has been loaded
  DriverConfig driver;
  std::string x_display;  ///< where nvidia-settings is asked for what the driver lacks; empty for nowhere
  Needs needs;
  owners::Config owners;
  std::size_t most_workloads = 2048;
  std::function<std::vector<PushStatus>()> push_status;

  /// With the paths and needs filled in.
  owners::Config for_owners() const;

  /// A sample older than this is no longer served.
  Seconds shelf_life() const { return std::max(3 * interval, least_shelf_life); }
};

}  // namespace gpumeter

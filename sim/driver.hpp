#pragma once

// The state of the simulated driver in this process: its scenario, and whether it has been initialised.

#include <memory>

#include "sim/world.hpp"

namespace gpumeter::sim {

/// How often the scenario's file is looked at.
constexpr Seconds check_period = 0.02;

/// A built-in name or a path.
const std::string& scenario_name();

/// The scenario as its file has it now. A file that has become unusable leaves the last good one in force.
/// Null if there has never been a good one.
std::shared_ptr<const World> current_world();

/// Why there is no World.
const char* scenario_problem();

void initialise(const World& world);
bool shut_down();

/// Whether the driver is initialised, and has not been reloaded since.
bool is_initialised(const World& world);

}  // namespace gpumeter::sim

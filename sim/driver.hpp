#pragma once

// The state of the simulated driver in this process: its scenario, and whether it has been initialised.

#include <memory>

#include "sim/world.hpp"

namespace gpumeter::sim {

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

#pragma once

#include <string>

#include "probe/session.hpp"

namespace gpumeter::probe {

/// Interviews the driver for the time that the plan says, and returns the answers as a scenario for the simulator.
std::string record(Session& session, Caller& driver, unsigned gpu_count);

}  // namespace gpumeter::probe

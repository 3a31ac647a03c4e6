#pragma once

#include "sim/world.hpp"

namespace gpumeter::sim {

/// Counts a call or a field, with its published cost, in the file that GPUMETER_SIM_COSTS names. All processes that
/// name the same file add to it. docs/simulator.md has its layout.
void count_call(const Question& question);

}  // namespace gpumeter::sim

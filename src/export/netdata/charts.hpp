#pragma once

#include "export/netdata/protocol.hpp"
#include "model/needs.hpp"
#include "model/snapshot.hpp"

namespace gpumeter::netdata {

void add_needs(Needs& needs);

/// The nv plugin's charts, and then gpumeter's own. `memory_factor` multiplies the memory's clock.
std::vector<Chart> charts_of(const Snapshot& snapshot, unsigned memory_factor);

}  // namespace gpumeter::netdata

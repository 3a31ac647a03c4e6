#pragma once

#include <vector>

#include "probe/caller.hpp"

namespace gpumeter::probe {

std::vector<nvml::Unit> find_units(Caller& driver);
UnitSample read_unit(Caller& driver, nvml::Unit unit, unsigned index);

}  // namespace gpumeter::probe

#pragma once

#include "probe/subject.hpp"

namespace gpumeter::probe {

struct GpmMetric {
  Slot slot;
  unsigned id = 0;
  Scale scale;
  bool per_slice = false;
};

/// Every metric that has a reading.
std::vector<GpmMetric> gpm_metrics();

}  // namespace gpumeter::probe

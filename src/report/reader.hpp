#pragma once

#include <span>

#include "report/labels.hpp"

namespace gpumeter::report {

/// What to read, and how.
struct Scope {
  Period period;
  Seconds now = 0;
  std::string matchers{};  ///< each with a comma before it
  std::string node_label{};
  bool details = false;  ///< whether accounts and controllers are wanted
};

/// Every GPU that may have data in or near the period.
Result<std::vector<FleetGpu>> find_gpus(Store& store, const Scope& scope);

/// A History for each of `gpus`, with all the points that matter to its usage.
Result<std::vector<History>> read_histories(Store& store, const Scope& scope, std::span<const FleetGpu> gpus);

}  // namespace gpumeter::report

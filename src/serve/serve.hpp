#pragma once

#include "serve/options.hpp"

namespace gpumeter {

/// Runs the agent and its outputs until a signal ends them.
Result<> serve(const ServeOptions& options);

}  // namespace gpumeter

#pragma once

#include "compat/gpustat/processes.hpp"
#include "model/needs.hpp"

namespace gpumeter::compat::as_gpustat {

/// What these options show, and nothing else.
Needs needs_of(const Options& options);

/// Adds a row for a GPU, and to `gaps` why each value that is shown is unknown.
void add_row(Report& report, const Gpu& gpu, const Options& options, const ProcessDetails& details);

}  // namespace gpumeter::compat::as_gpustat

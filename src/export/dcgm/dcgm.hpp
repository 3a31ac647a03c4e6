#pragma once

// The names of dcgm-exporter, and of tkestack's fork of it. docs/migration.md says where they differ.

#include "export/dcgm/counters.hpp"
#include "export/dcgm/options.hpp"
#include "export/vocabulary.hpp"

namespace gpumeter::dcgm {

std::unique_ptr<Vocabulary> make_vocabulary(Options options, Counters counters);

}  // namespace gpumeter::dcgm

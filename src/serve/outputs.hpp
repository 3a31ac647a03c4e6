#pragma once

#include "export/dcgm/counters.hpp"
#include "export/vocabulary.hpp"
#include "push/destination.hpp"
#include "serve/options.hpp"

namespace gpumeter {

constexpr auto vocabulary_names =
    parts::names("native", "dcgm", "tkestack", "nvidia-exporter", "process-exporter", "nvlink-exporter", "none");

/// What is served, and what that takes.
struct Outputs {
  Vocabularies vocabularies;
  Needs needs;
};

/// `counters` matters only to dcgm and tkestack.
Outputs make_outputs(const ServeOptions& options, const dcgm::Counters& counters, Needs of_pushes);

/// Where to push, and what that takes.
struct Pushes {
  std::vector<std::unique_ptr<push::Destination>> destinations;
  Needs needs;
};

Result<Pushes> make_pushes(const ServeOptions& options);

}  // namespace gpumeter

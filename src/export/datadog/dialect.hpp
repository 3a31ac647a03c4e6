#pragma once

#include <memory>

#include "export/datadog/batch.hpp"
#include "export/datadog/names.hpp"
#include "export/vocabulary.hpp"

namespace gpumeter::datadog {

/// One choice of names and tags.
class Dialect {
 public:
  Dialect() = default;
  Dialect(const Dialect&) = delete;
  Dialect& operator=(const Dialect&) = delete;
  virtual ~Dialect() = default;

  virtual void add_needs(Needs& needs) const = 0;

  /// `out` is good until the next call.
  virtual void write(const Snapshot& snapshot, Batch& out) = 0;
};

/// For any names but the native ones. Processes beyond `most_processes` are summed for each GPU.
std::unique_ptr<Dialect> nvml_check(Names names, std::size_t most_processes);

/// Labels become tags, and counters their increases.
std::unique_ptr<Dialect> dialect_of(std::unique_ptr<Vocabulary> vocabulary);

}  // namespace gpumeter::datadog

#pragma once

#include "export/exposition.hpp"
#include "model/snapshot.hpp"

namespace gpumeter {

/// A set of metric names. It is used by one thread at a time.
class Vocabulary {
 public:
  Vocabulary() = default;
  Vocabulary(const Vocabulary&) = delete;
  Vocabulary& operator=(const Vocabulary&) = delete;
  virtual ~Vocabulary() = default;

  virtual ReadingSet needs() const = 0;
  virtual void write(const Snapshot& snapshot, Exposition& out) = 0;

  /// OpenMetrics would rename a counter that does not end in _total, as other tools' do not.
  virtual bool fits_open_metrics() const = 0;
};

}  // namespace gpumeter

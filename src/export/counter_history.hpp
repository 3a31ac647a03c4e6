#pragma once

#include <unordered_map>

#include "export/exposition.hpp"

namespace gpumeter {

/// What Prometheus works out for itself, and a push output must say: since when each counter has run, and how much it
/// has risen.
class CounterHistory {
 public:
  struct Counter {
    Seconds start = 0;  ///< for one whose start is unknown, when it was first seen
    double unsent = 0;  ///< its rise since the output last set this to 0
    double value = 0;
    Seconds seen_at = 0;
    Start given{};
  };

  /// Call before the counters of each Snapshot, with its time. It ends the life of what `observe` has returned.
  void begin(Seconds now);

  Counter& observe(std::string_view name, LabelSets labels, double value, Start start);

 private:
  Counter first_sight(double value, Start start) const;

  std::unordered_map<std::size_t, Counter> counters_;  // by the hash of the name and labels
  Seconds now_ = 0;
  Seconds before_ = 0;
  Seconds forgotten_until_ = 0;
};

}  // namespace gpumeter

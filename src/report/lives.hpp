#pragma once

#include <vector>

#include "report/history.hpp"

namespace gpumeter::report {

/// One run of an account's counters from 0, with what every target saw of it.
struct Life {
  struct Sighting {
    Seconds time;
    const Point* point;
    const Track* track;
  };

  std::optional<Seconds> began{};  ///< before the first sighting; absent where nothing says when
  std::vector<Sighting> sightings{};

  /// Whether it was certainly running by then. This does not rest on the node's clock.
  bool overlaps(const Sighting& last_of_another) const;
};

/// In order of first sighting. They overlap where two agents served the GPU at once.
std::vector<Life> lives_of(const History& history, const Account& account);

}  // namespace gpumeter::report

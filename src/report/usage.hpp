#pragma once

// The arithmetic of a report. It does no I/O and reads no clock.

#include <vector>

#include "report/history.hpp"
#include "report/period.hpp"

namespace gpumeter::report {

struct Amounts {
  Seconds held = 0;
  std::optional<Seconds> busy{};
  std::optional<double> joules{};
  Seconds measured_held = 0;  ///< the part of `held` for which the busy time is known
  Seconds measured_busy = 0;  ///< the part of `busy` that goes with that
  Seconds metered_held = 0;   ///< the part of `held` for which the energy is known

  void add(const Amounts& more, double fraction = 1);
};

/// What one life of an account used within the period.
struct Charge {
  Owner owner;
  std::string node;
  Amounts amounts;
};

struct Usage {
  std::vector<Charge> charges{};
  bool seen = false;      ///< false for a GPU that came only after the period
  std::string node{};     ///< where it was last
  Seconds missing = 0;    ///< time that no account has
  Period longest_gap{};   ///< where the most of that is
  Seconds estimated = 0;  ///< held time that was shared out across a gap at an end of the period
  bool repeated = false;  ///< several targets or agents showed it at once
};

/// A counter is taken to rise evenly between two scrapes, so the usage of adjoining periods adds up.
Usage usage_of(const History& history, Period period, Seconds now);

}  // namespace gpumeter::report

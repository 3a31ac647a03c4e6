#pragma once

#include <memory>
#include <vector>

#include "base/clock.hpp"

namespace gpumeter::sim {

/// What a value may depend on.
struct Moment {
  Seconds time = 0;          ///< since the driver was loaded
  double load = 0;           ///< percent
  double load_integral = 0;  ///< percent-seconds since the driver was loaded
  double process_memory = 0;
};

/// A number that moves. It is a closed-form function of time, so every process that loads the simulator sees the same
/// values, and a counter agrees exactly with the rate that it counts.
struct Signal {
  double base = 0;
  double per_load = 0;  ///< added for each percent of load
  double jump = 0;      ///< added at any load above `threshold`
  double threshold = 0;
  bool plus_processes = false;

  double swing = 0;  ///< of a sine wave
  Seconds period = 1;
  double phase = 0;  ///< in periods

  std::vector<double> running_sums{};  ///< of a repeating series of steps, starting with 0
  Seconds step = 1;

  std::shared_ptr<const Signal> rate{};  ///< per second; its integral is added

  void set_steps(const std::vector<double>& steps);

  double at(const Moment& now) const;
  double integral(const Moment& now) const;
  double mean(const Moment& from, const Moment& to) const;
};

}  // namespace gpumeter::sim

#pragma once

#include <functional>

#include "base/alarm.hpp"
#include "probe/demand.hpp"
#include "probe/gpu.hpp"

namespace gpumeter::probe {

/// What the probe's threads share between the driver's initialisation and its shutdown.
struct Session {
  const Plan& plan;
  Demand& demand;
  const nvml::Library& library;
  Board& board;
  Channel& channel;
  Alarm& ending;  ///< stopped by whichever thread finds that the probe must end
  DriverVersion version{};
  Seconds started_at = steady_now();
  unsigned gpu_count = 0;
  nvml::EventSet events = nullptr;

  Pace pace() const { return plan.pace(demand.watched()); }
  Caller caller(unsigned lane) const { return {library, board, lane, plan.avoid}; }

  /// The next time that lies a whole number of `period`s after the start, so that all GPUs are read together.
  Seconds next_tick(Seconds period) const {
    return started_at + ((std::floor((steady_now() - started_at) / period) + 1) * period);
  }
};

/// Loads and initialises the driver, reports its state, and samples or records until `ending` is stopped.
void run_session(const Plan& plan, Demand& demand, Board& board, Channel& channel, Alarm& ending);

}  // namespace gpumeter::probe

#pragma once

// Divides one interval of one GPU among its owners. docs/attribution.md states the rules.

#include <span>
#include <vector>

#include "ledger/meters.hpp"
#include "model/owner.hpp"

namespace gpumeter {

/// What is known of one GPU at the end of an interval.
struct Observation {
  const GpuSample& sample;
  std::span<const Process> processes;
  std::span<const Allocation> allocations;
  bool scheduled = false;               ///< a scheduler is answering, so a workload with no allocation really has none
  std::span<const OwnerName> unsure{};  ///< sorted: except for these, whose allocations cannot be read or placed
  std::span<const Process> processes_before{};
};

/// One owner's part of an interval on one GPU or slice. The amounts of all portions add up to the GPU's.
struct Portion {
  OwnerPtr owner;
  std::optional<unsigned> gpu_instance{};

  Seconds held = 0;
  Seconds busy = 0;
  double joules = 0;

  bool measured = false;  ///< its busy time is known
  bool may_idle = false;  ///< it is known whether it used the GPU
  bool active = false;
  Workload::Present now{};
};

/// `watched` is how much of the time before the sample was seen: its span, or 0 after a gap. What the meters rose by
/// before that goes to `unattributed`.
std::vector<Portion> divide(const Observation& observation, Seconds watched, const Increases& increases);

}  // namespace gpumeter

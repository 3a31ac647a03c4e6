#pragma once

// Everything that gpumeter knows at one moment. Every output reads this and nothing else.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/owner.hpp"

namespace gpumeter {

struct XidCount {
  std::uint64_t count = 0;
  std::optional<Seconds> last_seen{};  ///< on the wall clock
};

struct Gpu {
  Identity identity{};
  GpuState state = GpuState::up;
  std::string failed_call{};
  std::optional<Seconds> sample_age{};  ///< of the last good sample
  std::map<unsigned, XidCount> xids{};
  std::vector<Workload> workloads{};

  // Empty unless the GPU is up.
  Readings readings{};
  std::vector<Slice> slices{};
  std::vector<Process> processes{};

  bool up() const { return state == GpuState::up; }
};

struct CallCost {
  std::string_view call;
  std::uint64_t calls = 0;
  Seconds time = 0;
};

struct Restarts {
  std::uint64_t crash = 0;
  std::uint64_t stall = 0;
  std::uint64_t driver = 0;  ///< it was missing, reloaded, or had gained or lost a GPU
};

struct Snapshot {
  Seconds taken_at = 0;    ///< on the wall clock
  Seconds good_until = 0;  ///< on the steady clock. Another is due well before then
  Seconds interval = 0;
  std::string host{};
  DriverStatus driver{};
  std::vector<Gpu> gpus{};  ///< by index
  std::vector<UnitSample> units{};

  Attribution attribution{};
  std::vector<CallCost> call_costs{};
  Restarts restarts{};
  std::uint64_t invalid_readings = 0;
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

}  // namespace gpumeter

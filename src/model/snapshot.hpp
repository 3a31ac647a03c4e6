#pragma once

// Everything that gpumeter knows at one moment. Every output reads this and nothing else.

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/health.hpp"
#include "model/owner.hpp"

namespace gpumeter {

struct XidCount {
  std::uint64_t count = 0;
  std::optional<Seconds> last_seen{};  ///< on the wall clock
  bool since_reset = false;
  bool fatal = false;  ///< the kernel's log has called one so since the last reset
};

/// The XIDs of one code for which the kernel's log named a process of one workload.
struct WorkloadXid {
  unsigned code = 0;
  OwnerPtr owner{};
  std::optional<unsigned> gpu_instance{};
  std::uint32_t pid = 0;  ///< of the last, as are `command` and `last_seen`
  std::string command{};
  Seconds last_seen = 0;
  std::uint64_t count = 0;
};

/// What has happened on a GPU since the agent started, and within the windows that were asked for.
struct Tallies {
  struct Xid {
    unsigned code = 0;
    std::optional<unsigned> gpu_instance{};
    std::uint64_t count = 0;
    std::uint64_t in_window = 0;
    std::uint64_t since_reset = 0;
  };
  struct Throttling {
    std::uint64_t samples_in_window = 0;
    std::uint64_t onsets = 0;
  };

  std::vector<Xid> xids{};                  ///< the one that was seen last is last
  std::map<Part, Throttling> throttling{};  ///< by reason, once it has been seen
  std::map<Reading, std::uint64_t> failed_reads{};
};

struct Gpu {
  Identity identity{};
  GpuState state = GpuState::up;
  std::string failed_call{};
  std::optional<Seconds> sample_age{};  ///< of the last good sample
  std::map<unsigned, XidCount> xids{};
  std::vector<Workload> workloads{};
  std::vector<Allocation> allocations{};
  Tallies tallies{};
  Verdict health{};
  std::vector<WorkloadXid> workload_xids{};
  std::string failed_answer{};
  bool fault_is_sure = false;  ///< a stall or an error is the GPU's own, and more than a slow start or one bad round

  // Empty unless the GPU is up.
  Readings readings{};
  std::vector<Slice> slices{};
  std::vector<Process> processes{};
  std::vector<TextReading> texts{};
  Readings driver_counts{};  ///< the meters as the driver has them, resets and all
  ReadingSet asked{};
  bool events_watched = false;
  std::vector<Denial> denials{};

  bool up() const { return state == GpuState::up; }

  /// Neither up nor left alone on purpose.
  bool down() const { return !up() && !is_resting(state); }

  /// "stalled in nvmlDeviceGetPowerUsage", or only the state where no call is to blame.
  std::string state_text() const;

  /// Its utilisation; under MIG, its slices' activity by their size.
  Value load() const;

  /// A reading as other tools serve it: a meter is not carried across resets.
  Value as_read(Slot slot) const {
    return (info(slot.reading).kind == Kind::meter ? driver_counts : readings).get(slot);
  }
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

struct HostLoad {
  std::vector<std::optional<double>> cores{};  ///< the busy share of each, by its number
  std::optional<double> memory_total{};
  std::optional<double> memory_available{};
};

struct PushStatus {
  std::string_view output;
  std::optional<bool> up{};  ///< empty until the first push
  std::uint64_t dropped = 0;
};

struct Snapshot {
  Seconds taken_at = 0;    ///< on the wall clock
  Seconds good_until = 0;  ///< on the steady clock. Another is due well before then
  Seconds interval = 0;
  std::string host{};
  DriverStatus driver{};
  std::vector<Gpu> gpus{};  ///< by index
  std::vector<UnitSample> units{};

  HostLoad host_load{};  ///< only while someone looks
  Attribution attribution{};
  std::string kernel_log_problem{};  ///< empty if it is being read
  std::vector<CallCost> call_costs{};
  Restarts restarts{};
  std::uint64_t invalid_readings = 0;
  std::uint64_t failed_rounds = 0;  ///< intervals in which `has_failure`
  std::vector<PushStatus> pushes{};

  /// Whether no more GPUs are to be expected: each has been heard or given up on, or there is no driver.
  bool has_every_gpu() const;

  /// Whether the driver, or a GPU that it still counts, does not answer.
  bool has_failure() const;
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

}  // namespace gpumeter

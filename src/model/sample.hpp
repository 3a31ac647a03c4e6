#pragma once

// What the probe tells the agent.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "model/readings.hpp"

namespace gpumeter {

enum class DriverState : std::uint8_t {
  starting,
  ok,
  no_library,
  not_loaded,
  version_mismatch,
  denied,
  stalled,
  crashed,
  released,
  asleep,
  failed,
  end
};

enum class GpuState : std::uint8_t {
  up,
  lost,
  missing,
  stalled,
  denied,
  crashed,
  failed,
  released,
  asleep,
  no_driver,
  end
};

/// Whether gpumeter is leaving the driver alone on purpose, which is no fault.
template <class State>
constexpr bool is_resting(State state) {
  return state == State::released || state == State::asleep;
}

std::string_view name_of(DriverState state);
std::string_view name_of(GpuState state);

/// Text that the driver does not give is empty.
struct Identity {
  unsigned index = 0;
  std::string uuid{};
  std::string name{};
  std::optional<unsigned> minor{};
  std::string pci_bus_id{};
  std::string serial{};
  std::string vbios{};
  std::string architecture{};
  std::string compute_capability{};
  std::string virtualization{};

  bool operator==(const Identity&) const = default;
};

struct DriverStatus {
  DriverState state = DriverState::starting;
  std::string detail{};  ///< for a person: what was tried and what it answered
  bool simulated = false;
  bool bad_scenario = false;  ///< the simulator cannot use its file, and `detail` says why
  std::string version{};
  std::string nvml_version{};
  unsigned cuda_number = 0;  ///< major * 1000 + minor * 10; 0 if it is unknown
  unsigned gpu_count = 0;
  std::vector<Identity> on_bus{};   ///< what the kernel module has for this process, if that is more than NVML lists
  std::optional<bool> may_sleep{};  ///< whether the module turns idle GPUs off, if it says

  std::string cuda_version() const;
  bool operator==(const DriverStatus&) const = default;
};

/// A process's mean share of each engine since the last sample, from 0 to 1.
struct Shares {
  double sm = 0;
  double memory_bandwidth = 0;
  double encoder = 0;
  double decoder = 0;
};

struct ProcessSample {
  /// The driver's lists. A process in none has used the GPU since the last sample, and has probably just ended.
  enum List : std::uint8_t { compute = 1, graphics = 2, mps = 4 };

  std::uint32_t pid = 0;
  std::uint8_t lists = 0;
  std::optional<unsigned> gpu_instance{};
  std::optional<double> memory{};
  std::optional<Shares> shares{};

  bool computes() const { return (lists & (compute | mps)) != 0; }
};

/// A MIG GPU instance. Its compute instances share its memory and its activity.
struct Slice {
  unsigned gpu_instance = 0;
  std::string profile{};
  std::vector<std::string> uuids{};  ///< one per compute instance
  std::optional<double> weight{};    ///< its share of the GPU's compute slices
  Readings readings{};
  unsigned compute_slices = 0;  ///< 0 if its size is unknown
  double size_bytes = 0;
};

/// A reading whose unit is text. Where there is none, the Readings have the reason.
struct TextReading {
  Reading reading{};
  std::string text{};
};

/// Empty if there is none.
std::string_view text_of(std::span<const TextReading> texts, Reading reading);

/// What the driver said when it was asked for a reading and did not give it.
struct Denial {
  Reading reading{};
  std::string call{};
  std::string answer{};
};

struct GpuSample {
  unsigned index = 0;
  GpuState state = GpuState::up;
  std::string failed_call{};  ///< where the state is not `up`
  Seconds taken_at = 0;       ///< when its first call began, on the steady clock
  Seconds span = 0;           ///< since the last good sample of the same probe; 0 if there was none
  bool events_watched = false;
  Readings readings{};
  std::vector<Slice> slices{};
  bool all_slices_known = true;
  std::vector<ProcessSample> processes{};  ///< by pid, then slice; complete where `process_count` has a value
  std::vector<TextReading> texts{};
  ReadingSet asked{};
  std::string failed_answer{};
  std::vector<Denial> denials{};  ///< only where the Plan asks for them

  /// Slices are still listed while the mode itself cannot be read.
  bool sliced() const { return !slices.empty() || !all_slices_known || readings.get(Reading::mig_enabled) == 1.0; }
};

/// An S-class enclosure.
struct UnitSample {
  unsigned index = 0;
  std::string name{};
  std::string serial{};
  std::string firmware{};
  std::string psu_state{};
  Readings readings{};
};

struct XidEvent {
  unsigned gpu_index = 0;
  unsigned code = 0;
  std::optional<unsigned> gpu_instance{};
};

}  // namespace gpumeter

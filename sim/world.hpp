#pragma once

// A scenario after it has been read. It never changes: an edit to the file makes a new World.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "nvml/functions.hpp"
#include "sim/signal.hpp"

namespace gpumeter::sim {

using nvml::Fn;
using nvml::Return;

/// A function, or one of the topics below, with the numbers that it is asked with.
struct Question {
  enum Topic : std::uint8_t { field = nvml::function_count, gpm, memory };

  unsigned topic = 0;
  std::array<unsigned, 3> arguments{};
  unsigned argument_count = 0;

  template <class What, class... Numbers>
  static Question of(What what, Numbers... numbers) {
    return {static_cast<unsigned>(what), {static_cast<unsigned>(numbers)...}, sizeof...(numbers)};
  }

  std::uint64_t key() const;

  /// Whether `asked` has this topic and starts with these arguments.
  bool covers(const Question& asked) const;
};

/// A number, a text, or a list of those: the members of a struct, or the outputs of a call.
struct Cell {
  Signal number{};
  std::string text{};
  std::vector<Cell> items{};

  /// A single value stands for a list of one. What is left out is zero or empty.
  const Cell& operator[](std::size_t index) const;
};

struct Answer {
  Return code = Return::success;
  bool untouched = false;  ///< the driver leaves a field's entry as it found it
  std::optional<nvml::ValueType> type{};
  Cell cell{};
};

using Answers = std::unordered_map<std::uint64_t, std::shared_ptr<const Answer>>;

struct Process {
  unsigned pid = 0;
  bool compute = true, graphics = false, mps = false;
  Signal memory{}, sm{}, memory_bandwidth{}, encoder{}, decoder{};
};

/// A GPU, a MIG device, a unit, or the driver itself.
struct Device {
  std::uintptr_t handle = 0;
  unsigned position = 0;  ///< of the GPU in the scenario, which is how faults and events name it
  std::shared_ptr<const Answers> card{};
  Answers own{};
  Signal load{};  ///< beyond that of its processes
  std::vector<Process> processes{};
  double load_carried = 0;  ///< keeps counters continuous when an edit changes the load

  bool mig_enabled = false;
  std::vector<Device> slices{};
  bool is_slice = false;
  unsigned slot = 0, gpu_instance = nvml::no_instance, compute_instance = nvml::no_instance;
  double weight = 1;

  const Answer* find(const Question& question) const;
  Moment moment(Seconds time) const;
};

struct Fault {
  std::optional<unsigned> gpu{};
  std::vector<Question> calls{};  ///< empty for all of them
  Return error = Return::success;
  std::shared_ptr<const Answer> answer{};
  Seconds delay = 0;
  bool hang = false, crash = false;

  bool applies(const Device* device, const Question& asked) const;
};

struct Event {
  unsigned gpu;
  nvml::u64 type, data;
  unsigned gpu_instance;
};

struct World {
  Device driver;
  Seconds loaded_at = 0;
  std::optional<Seconds> frozen_at;
  bool privileged = true;
  bool wide_process_records = false;

  std::vector<Device> gpus;  ///< those that can be enumerated
  std::vector<Device> units;
  std::vector<Fault> faults;
  std::vector<Event> events;
  std::vector<std::pair<unsigned, std::string>> commands;  ///< of the simulated host's pids

  std::unordered_map<std::uintptr_t, const Device*> by_handle;

  Seconds time_at(Seconds wall) const { return frozen_at.value_or(wall - loaded_at); }
  const Device* find(const void* handle) const;
};

/// Handles say what kind of thing they were, since the driver refuses a stale one differently for each.
enum class HandleKind : std::uint8_t { gpu = 1, slice = 2, unit = 3 };
inline HandleKind kind_of(const void* handle) {
  return static_cast<HandleKind>(reinterpret_cast<std::uintptr_t>(handle) & 3U);
}

template <class Handle>
Handle handle_of(const Device& device) {
  return reinterpret_cast<Handle>(device.handle);  // NOLINT(performance-no-int-to-ptr): it is never dereferenced
}

}  // namespace gpumeter::sim

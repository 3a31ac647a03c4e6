#pragma once

// What the terminal views say of a GPU, in the same words.

#include "model/snapshot.hpp"
#include "views/table.hpp"

namespace gpumeter::views {

/// A pause between two steps of a job is not worth a flag.
constexpr Seconds least_idle = 10;

struct MemoryUse {
  std::optional<double> used{};
  std::optional<double> total{};
};

/// Of a GPU or a slice. Where a GPU shares the host's memory, what its processes have of that.
MemoryUse memory_of(const Readings& readings);

/// Why the clocks are held down, such as "power cap". Being idle, or set so on purpose, is no reason.
std::vector<std::string_view> throttling_of(const Readings& readings);

/// "pod serving/chat-0", "job 4211 (mlteam)", "user guest". It is untrusted text.
std::string owner_text(const OwnerName& name);

/// The workloads that are on the GPU, or on one slice of it, or that have been given it; the busiest first.
std::vector<const Workload*> holders_of(const Gpu& gpu, std::optional<unsigned> gpu_instance);

/// What stands where there is no owner to name. Its tone is good if the GPU or slice is free.
Cell vacancy(const Gpu& gpu, const Slice* slice);

/// "H100 80GB HBM3" for "NVIDIA H100 80GB HBM3".
std::string_view short_name(std::string_view gpu_name);

/// "71.0G", "512M": binary multiples, in five columns at most.
std::string bytes_text(double bytes);

std::string percent_text(double ratio);
Cell heat_cell(double celsius, bool unicode);

/// "620/700W", with the limit where the readings have one.
std::string power_text(double watts, const Readings& readings);

/// "45s", "12m", "3h", "9d".
std::string duration_text(Seconds seconds);

/// "  driver 590.48.01  CUDA 13.1", as far as they are known.
std::string versions_text(const DriverStatus& driver);

/// What is wrong with the driver, and what to do; empty if nothing is.
std::string driver_text(const DriverStatus& driver);

/// "The GPU is lost; reboot the host".
std::string problem_text(const Problem& problem);
Cell problem_note(const Problem& problem);

/// A note on each thing that a Snapshot lacks: GPUs, or a source of owners.
std::vector<Cell> gaps_in(const Snapshot& snapshot);

}  // namespace gpumeter::views

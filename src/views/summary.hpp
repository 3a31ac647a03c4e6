#pragma once

// What the terminal views say of a GPU, in the same words.

#include "model/snapshot.hpp"

namespace gpumeter::views {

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

/// "H100 80GB HBM3" for "NVIDIA H100 80GB HBM3".
std::string_view short_name(std::string_view gpu_name);

/// "71.0G", "512M": binary multiples, in five columns at most.
std::string bytes_text(double bytes);

/// "45s", "12m", "3h", "9d".
std::string duration_text(Seconds seconds);

/// What is wrong with the driver, and what to do; empty if nothing is.
std::string driver_text(const DriverStatus& driver);

/// "The GPU is lost; reboot the host".
std::string problem_text(const Problem& problem);

}  // namespace gpumeter::views

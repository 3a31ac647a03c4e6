#pragma once

// What a GPU's readings and workloads amount to, by the same rules in every terminal view.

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

/// Why the clocks are held down, as in "heat, power cap", or empty. Being idle, or set so on purpose, is no reason.
std::string throttling_of(const Readings& readings);

/// The workloads that are on the GPU, or on one slice of it, or that have been given it; the busiest first.
std::vector<const Workload*> holders_of(const Gpu& gpu, const Slice* slice);

/// What stands where there is no owner to name. Its tone is good if the GPU or slice is free.
Cell vacancy(const Gpu& gpu, const Slice* slice);

}  // namespace gpumeter::views

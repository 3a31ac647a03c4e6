#pragma once

// A GPU's main figures, the same in its row, its bars and its graphs.

#include "model/snapshot.hpp"
#include "views/table.hpp"

namespace gpumeter::views::tui {

enum class Meter : std::uint8_t { load, memory, bus, temperature, power, sm, tensor, encoder, decoder, nvlink, pcie };

inline const Cell unknown{"-", Tone::faint};

struct Measure {
  Cell cell = unknown;
  bool known = false;
  std::optional<double> share{};  ///< how full its bar is
  std::optional<double> most{};   ///< what a full bar stands for
  Tone tone = Tone::busy;         ///< of its bar and its graph
};

/// Of the GPU, or of `slice` unless that is null.
Measure measure(Meter meter, const Gpu& gpu, const Slice* slice = nullptr);
Measure measure_ratio(std::optional<double> ratio);
Measure measure_memory(std::optional<double> used, std::optional<double> total);

/// Bytes a second each way, for Meter::nvlink or Meter::pcie.
std::optional<std::pair<double, double>> traffic_of(Meter meter, const Readings& readings);

Cell bytes_cell(std::optional<double> bytes);
Cell energy_cell(std::optional<double> joules);

/// "idle 5m"; empty unless it has been idle for a while, or for as long as it has been watched.
Cell idleness(const Workload& workload);

}  // namespace gpumeter::views::tui

#pragma once

// One GPU's bars and graphs.

#include "views/top/line.hpp"
#include "views/top/watched.hpp"

namespace gpumeter::views::tui {

Line gpu_title(const Watched& host, const Gpu& gpu, bool several, unsigned width);

/// Every meter, with the traffic and the reason for throttling. It has as many lines for any GPU.
Lines gauges(const Gpu& gpu, unsigned width);
unsigned gauges_height(unsigned width);

/// The lines that a graph needs to be of use.
constexpr unsigned lowest_graph = 3;

/// As many graphs as fit well, the most telling first. A column is a second, or with `whole` they span all history.
Lines graphs(const Watched& host, const Gpu& gpu, bool whole, Size room);
Lines all_graphs(const Watched& host, const Gpu& gpu, bool whole, Size room);

}  // namespace gpumeter::views::tui

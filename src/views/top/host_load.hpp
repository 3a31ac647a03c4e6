#pragma once

#include "views/top/line.hpp"
#include "views/top/watched.hpp"

namespace gpumeter::views::tui {

/// "CPU 12%  RAM 9.1G/128G".
Line load_summary(const HostLoad& load, unsigned width);

/// That, and the cores: a bar for each if the room allows, else a column for each, else one for every few.
Lines load_lines(const HostLoad& load, Size room);

/// The host's name and driver, what is wrong with it, and its load.
Lines host_card(const Watched& host, Size room);

}  // namespace gpumeter::views::tui

#pragma once

// The pages that take the whole screen, and scroll.

#include "views/top/state.hpp"

namespace gpumeter::views::tui {

/// All the lines of the page that `state` is on, which is not the overview.
Lines page_lines(const State& state, Size room);

}  // namespace gpumeter::views::tui

#pragma once

#include "views/top/state.hpp"

namespace gpumeter::views::tui {

/// The whole screen. It also scrolls `state` as far as its selections need.
Lines frame(State& state);

}  // namespace gpumeter::views::tui

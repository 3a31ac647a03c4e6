#pragma once

#include "views/top/state.hpp"

namespace gpumeter::views::tui {

/// The GPUs, the selected one's bars and graphs, and the processes, each with its share of the room.
Lines overview(State& state, Size room);

}  // namespace gpumeter::views::tui

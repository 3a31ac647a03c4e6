#pragma once

// The words beside a GPU's figures.

#include "views/top/line.hpp"
#include "views/top/watched.hpp"

namespace gpumeter::views::tui {

/// Who has the GPU or slice, and at its right what calls for a look: idleness, throttling, a recent XID.
Line owner_line(const Watched& host, const Gpu& gpu, const Slice* slice, unsigned width);

/// A column for each GPU, what they are doing, and the host's own load.
Line host_line(const Watched& host, unsigned width);

/// The cells with commas between them, as many as fit whole.
void add_list(Line& line, std::span<const Cell> cells);

}  // namespace gpumeter::views::tui

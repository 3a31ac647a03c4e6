#pragma once

// The look of the upper table.

#include "views/top/gpu_rows.hpp"
#include "views/top/headings.hpp"

namespace gpumeter::views::tui {

/// The titles, and the rows that `cursor` has in view. Its row is highlighted if `focused`.
Lines gpu_table(const GpuRows& rows, const Cursor& cursor, bool focused, Size room);

std::vector<Heading> gpu_headings();

}  // namespace gpumeter::views::tui

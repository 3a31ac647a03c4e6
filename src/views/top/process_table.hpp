#pragma once

// The look of the lower table.

#include "views/top/arrangement.hpp"

namespace gpumeter::views::tui {

/// The titles, and the rows that `cursor` has in view. Its row is highlighted if `focused`.
Lines process_table(const ProcessRows& rows, const Arrangement& arrangement, const Cursor& cursor, bool focused,
                    Size room);

}  // namespace gpumeter::views::tui

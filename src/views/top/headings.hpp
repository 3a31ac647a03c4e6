#pragma once

// Columns that come and go with the screen's width.

#include "views/top/line.hpp"

namespace gpumeter::views::tui {

/// Room is given out in steps, from 0 up, until it runs out.
struct Heading {
  std::string_view title;
  std::string_view meaning;  ///< for the help; empty if it needs none
  unsigned width = 0;        ///< 0 leaves it out
  unsigned shown_at = 0;
  bool right = false;
  unsigned widest = 0;
  unsigned grown_at = 0;
};

/// Each column's width, with one space after each; 0 for those that do not fit.
std::vector<unsigned> share_out(std::span<const Heading> headings, unsigned width);

/// Which row of a table is selected, and which is the first in view.
struct Cursor {
  std::size_t row = 0;
  std::size_t top = 0;

  /// Keeps both within `count` rows, and the selected one among the `height` in view.
  void settle(std::size_t count, std::size_t height);
};

/// The one column before a row.
Line gutter(bool selected, unsigned width);

/// Ends a table's line of titles with "3-9/64" if some rows are out of view.
Line with_position(const Line& titles, std::size_t top, std::size_t height, std::size_t count);

}  // namespace gpumeter::views::tui

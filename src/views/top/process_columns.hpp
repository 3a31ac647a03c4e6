#pragma once

#include "views/top/headings.hpp"
#include "views/top/process_rows.hpp"

namespace gpumeter::views::tui {

/// The one description of a column, from which its title, sorting, filtering and help all follow.
struct ProcessColumn {
  enum Kind : std::uint8_t {
    words,   ///< sorted by its text, and searched by the filter
    label,   ///< sorted by its number, and searched
    amount,  ///< sorted by its number, the largest first
  };

  Heading heading;
  Kind kind = words;
  Cell (*cell)(const ProcessRow&) = nullptr;
  std::optional<double> (*number)(const ProcessRow&) = nullptr;
};

std::span<const ProcessColumn> process_columns();

/// `title` is that of a column.
const ProcessColumn& process_column(std::string_view title);

}  // namespace gpumeter::views::tui

#pragma once

// The lower table: its order, its filter and its look.

#include "views/top/process_columns.hpp"

namespace gpumeter::views::tui {

enum class Grouping : std::uint8_t { none, by_owner, owners_only };

struct Arrangement {
  bool several = false;  ///< whether there may be more than one host
  const ProcessColumn* sorted_by = &process_column(several ? "HOST" : "GPU");
  bool reversed = false;
  Grouping grouping = Grouping::none;
  std::string filter{};

  bool has(const ProcessColumn& column) const;

  /// By the next column to the right, or to the left.
  void sort_by_next(bool rightwards);

  bool operator==(const Arrangement&) const = default;
};

ProcessRows arranged_rows(const Cluster& cluster, const CommandLines& lines, const Arrangement& arrangement);

/// The titles, and the rows that `cursor` has in view. Its row is highlighted if `focused`.
Lines process_table(const ProcessRows& rows, const Arrangement& arrangement, const Cursor& cursor, bool focused,
                    Size room);

}  // namespace gpumeter::views::tui

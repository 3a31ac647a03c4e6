#pragma once

// The order, grouping and filter of the lower table.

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
  bool descends() const { return (sorted_by->kind == ProcessColumn::amount) != reversed; }

  /// By the next column to the right, or to the left.
  void sort_by_next(bool rightwards);

  bool operator==(const Arrangement&) const = default;
};

ProcessRows arranged_rows(const Cluster& cluster, const CommandLines& lines, const Arrangement& arrangement);

}  // namespace gpumeter::views::tui

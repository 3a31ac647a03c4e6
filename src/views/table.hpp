#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "views/terminal.hpp"

namespace gpumeter::views {

enum class Tone : std::uint8_t { plain, faint, strong, good, busy, warning, bad };

struct Cell {
  std::string text{};  ///< untrusted
  Tone tone = Tone::plain;
};

struct Column {
  std::string_view title;
  bool right = false;
  unsigned least = 0;       ///< it may be cut down to this many columns; 0 if it may not be cut
  unsigned dropped_at = 0;  ///< the step at which it goes from a table that is too wide; 0 for never
  unsigned cut_at = 0;      ///< likewise, at which it is cut
};

/// Aligned rows for a terminal, with notes that span them. A column in which no row has anything is left out.
class Table {
 public:
  Table(std::span<const Column> columns, Terminal terminal) : columns_(columns), terminal_(terminal) {}

  void add_row(std::vector<Cell> cells);

  /// It starts below `column`, and is wrapped.
  void add_note(Cell note, std::size_t column = 0);

  std::string text() const;

 private:
  struct Line {
    std::vector<Cell> cells;
    std::optional<std::size_t> note_column{};
  };

  std::vector<unsigned> widths() const;
  std::string row_text(std::span<const Cell> cells, std::span<const unsigned> widths) const;
  std::string note_text(const Cell& note, unsigned indent) const;
  std::string toned(const std::string& text, Tone tone) const;

  std::span<const Column> columns_;
  Terminal terminal_;
  std::vector<Line> lines_;
};

}  // namespace gpumeter::views

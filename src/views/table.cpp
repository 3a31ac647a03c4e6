#include "views/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"

namespace gpumeter::views {
namespace {

constexpr unsigned gap = 2;

/// No name is longer in earnest, and one that is would widen every row.
constexpr unsigned widest_cell = 120;

unsigned span_of(std::span<const unsigned> widths) {
  unsigned sum = 0;
  for (const unsigned width : widths) sum += width > 0 ? width + gap : 0;
  return sum;
}

}  // namespace

void Table::add_row(std::vector<Cell> cells) {
  for (Cell& cell : cells) cell.text = printable(cell.text);
  cells.resize(columns_.size());
  lines_.push_back({std::move(cells)});
}

void Table::add_note(Cell note, std::size_t column) { lines_.push_back({{{printable(note.text), note.tone}}, column}); }

std::vector<unsigned> Table::widths() const {
  std::vector<unsigned> widths(columns_.size());
  for (const Line& line : lines_) {
    for (std::size_t i = 0; i < widths.size() && !line.note_column; ++i) {
      const unsigned own = std::min(columns_of(line.cells[i].text), widest_cell);
      if (own > 0) widths[i] = std::max({widths[i], own, columns_of(columns_[i].title)});
    }
  }
  const auto excess = [&] { return std::max(span_of(widths), terminal_.width + gap) - gap - terminal_.width; };
  for (unsigned step = 1; terminal_.width > 0 && step <= 2 * columns_.size() && excess() > 0; ++step) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      const Column& column = columns_[i];
      if (column.cut_at == step && widths[i] > column.least) widths[i] -= std::min(excess(), widths[i] - column.least);
      if (column.dropped_at == step) widths[i] = 0;
    }
  }
  return widths;
}

std::string Table::toned(const std::string& text, Tone tone) const {
  constexpr std::array codes{"", "2", "1", "32", "36", "33", "1;31"};
  if (!terminal_.colour || tone == Tone::plain || text.empty()) return text;
  return fmt::format("\x1B[{}m{}\x1B[0m", codes.at(static_cast<std::size_t>(tone)), text);
}

std::string Table::row_text(std::span<const Cell> cells, std::span<const unsigned> widths) const {
  std::string line;
  unsigned written = 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const unsigned start = span_of(widths.first(i));
    const unsigned room =
        terminal_.width > 0 ? std::min(widths[i], terminal_.width - std::min(start, terminal_.width)) : widths[i];
    const std::string text = fitted(cells[i].text, room, terminal_.unicode ? "…" : "~");
    if (text.empty()) continue;
    const unsigned at = start + (columns_[i].right ? room - columns_of(text) : 0);
    line.append(at - written, ' ').append(toned(text, cells[i].tone));
    written = at + columns_of(text);
  }
  return line + "\n";
}

std::string Table::note_text(const Cell& note, unsigned indent) const {
  if (2 * indent > terminal_.width && terminal_.width > 0) indent = 0;
  const unsigned room = terminal_.width > 0 ? terminal_.width - indent : UINT32_MAX;
  std::string lines;
  for (const std::string& piece : wrapped(std::string_view(note.text).substr(0, 2000), room))
    lines.append(indent, ' ').append(toned(piece, note.tone)).append("\n");
  return lines;
}

std::string Table::text() const {
  const auto all = widths();
  std::vector<Cell> titles;
  for (const Column& column : columns_) titles.push_back({std::string(column.title), Tone::faint});
  std::string text;
  for (const Line& line : lines_) {
    if (line.note_column) {
      text += note_text(line.cells.front(), span_of(std::span(all).first(*line.note_column)));
      continue;
    }
    if (!titles.empty()) text += row_text(std::exchange(titles, {}), all);
    text += row_text(line.cells, all);
  }
  return text;
}

}  // namespace gpumeter::views

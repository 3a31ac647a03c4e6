#include "views/top/process_table.hpp"

namespace gpumeter::views::tui {
namespace {

struct Placed {
  const ProcessColumn* column;
  unsigned start;
  unsigned width;
};

unsigned longest_in(const ProcessColumn& column, const ProcessRows& rows) {
  unsigned longest = 0;
  for (const ProcessRow& row : rows) longest = std::max(longest, columns_of(column.cell(row).text));
  return longest;
}

/// The columns that fit. Owners lead when the rows are grouped under them, and the command has what is left.
std::vector<Placed> place_columns(const ProcessRows& rows, const Arrangement& arrangement, unsigned width) {
  constexpr unsigned widest_owner = 48;
  const ProcessColumn* const owner = &process_column("OWNER");
  const ProcessColumn* const command = &process_column("COMMAND");
  std::vector<const ProcessColumn*> columns;
  for (const ProcessColumn& column : process_columns()) {
    const bool leads = &column == owner && arrangement.grouping != Grouping::none;
    if (arrangement.has(column)) columns.insert(leads ? columns.begin() : columns.end(), &column);
  }
  std::vector<Heading> headings;
  for (const ProcessColumn* column : columns) {
    Heading& heading = headings.emplace_back(column->heading);
    if (column == arrangement.sorted_by) heading.shown_at = 0;
    if (column == owner) heading.widest = std::clamp(width / 4, heading.widest, widest_owner);
    if (column != command && heading.widest > 0)
      heading.widest = std::min(heading.widest, longest_in(*column, rows) + 1);
  }
  const auto widths = share_out(headings, less(width, 1));
  std::vector<Placed> placed;
  unsigned start = 1;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (widths[i] == 0) continue;
    placed.push_back({columns[i], start, columns[i] == command ? less(width, start) : widths[i]});
    start += widths[i] + 1;
  }
  return placed;
}

Line titles(const Arrangement& arrangement, std::span<const Placed> columns, Line line) {
  for (const auto& [column, start, width] : columns) {
    const Heading& heading = column->heading;
    const bool sorts = column == arrangement.sorted_by;
    line.pad_to(start + (heading.right ? less(width, heading.title.size()) : 0));
    line.add(heading.title, sorts ? Tone::strong : Tone::busy);
    if (sorts) line.add(arrangement.descends() ? "▼" : "▲", Tone::strong);
  }
  return line;
}

Line row_line(const ProcessRow& row, Grouping grouping, std::span<const Placed> columns, Line line) {
  const bool nested = grouping == Grouping::by_owner;
  for (const auto& [column, start, width] : columns) {
    Cell cell = column->cell(row);
    if (nested && row.process != nullptr && column->heading.title == "OWNER")
      cell = {"└ " + row.process->command, Tone::faint};
    if (nested && row.process == nullptr && cell.tone == Tone::plain) cell.tone = Tone::strong;
    line.pad_to(start).field(cell, width, column->heading.right);
  }
  return line;
}

}  // namespace

Lines process_table(const ProcessRows& rows, const Arrangement& arrangement, const Cursor& cursor, bool focused,
                    Size room) {
  if (room.height == 0) return {};
  const auto columns = place_columns(rows, arrangement, room.width);
  Lines lines{with_position(titles(arrangement, columns, Line(room.width)), cursor.top, room.height - 1, rows.size())};
  for (std::size_t i = cursor.top; i < rows.size() && lines.size() < room.height; ++i) {
    const bool selected = focused && i == cursor.row;
    lines.push_back(row_line(rows[i], arrangement.grouping, columns, gutter(selected, room.width)));
    if (selected) lines.back().pad_to(room.width).mark();
  }
  if (rows.empty() && room.height > 1)
    lines.push_back(
        gutter(focused, room.width)
            .add(arrangement.filter.empty() ? "No process is listed" : "Nothing matches the filter", Tone::faint));
  return lines;
}

}  // namespace gpumeter::views::tui

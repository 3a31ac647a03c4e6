#include "views/top/process_table.hpp"

#include <numeric>

#include "base/text.hpp"

namespace gpumeter::views::tui {
namespace {

/// A word of the filter. "user:guest" looks in that column alone.
struct Term {
  std::string text;
  const ProcessColumn* column = nullptr;

  bool is_in(const ProcessColumn& place, const ProcessRow& row) const {
    const std::string cell = lower_case(place.cell(row).text);
    // GPU 1 has slice 1.9, and is not GPU 10.
    if (column != nullptr && place.kind == ProcessColumn::label)
      return text.empty() || cell == text || cut(cell, ".").first == text;
    return cell.contains(text);
  }
};

std::vector<Term> terms_of(std::string_view filter) {
  std::vector<Term> terms;
  for (const std::string_view word : split(filter, ' ')) {
    if (word.empty()) continue;
    Term& term = terms.emplace_back(lower_case(word));
    const auto [title, rest] = cut(word, ":");
    for (const ProcessColumn& column : process_columns()) {
      if (word.contains(':') && column.heading.title == upper_case(title)) term = {lower_case(rest), &column};
    }
  }
  return terms;
}

bool matches(const ProcessRow& row, std::span<const Term> terms, const Arrangement& arrangement) {
  return std::ranges::all_of(terms, [&](const Term& term) {
    if (term.column != nullptr) return term.is_in(*term.column, row);
    return std::ranges::any_of(process_columns(), [&](const ProcessColumn& column) {
      return column.kind != ProcessColumn::amount && arrangement.has(column) && term.is_in(column, row);
    });
  });
}

bool descends(const Arrangement& arrangement) {
  return (arrangement.sorted_by->kind == ProcessColumn::amount) != arrangement.reversed;
}

/// What is unknown comes last either way.
ProcessRows sorted(ProcessRows rows, const Arrangement& arrangement) {
  const ProcessColumn& column = *arrangement.sorted_by;
  using Value = std::pair<double, std::string>;
  std::vector<std::optional<Value>> values;
  for (const ProcessRow& row : rows) {
    if (column.number == nullptr) {
      values.emplace_back(Value(0, lower_case(column.cell(row).text)));
    } else {
      const auto number = column.number(row);
      values.push_back(number ? std::optional(Value(*number, "")) : std::nullopt);
    }
  }
  std::vector<std::size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&, down = descends(arrangement)](std::size_t one, std::size_t other) {
    if (!values[one] || !values[other]) return values[one].has_value() && !values[other];
    return down ? *values[other] < *values[one] : *values[one] < *values[other];
  });
  ProcessRows result;
  result.reserve(rows.size());
  for (const std::size_t place : order) result.push_back(std::move(rows[place]));
  return result;
}

std::vector<unsigned> widths_for(const ProcessRows& rows, const Arrangement& arrangement, unsigned width) {
  constexpr unsigned widest_owner = 48;
  std::vector<Heading> headings;
  for (const ProcessColumn& column : process_columns()) {
    Heading& heading = headings.emplace_back(column.heading);
    if (!arrangement.has(column)) heading.width = 0;
    if (&column == arrangement.sorted_by) heading.shown_at = 0;
    if (heading.widest == 0 || heading.width == 0 || heading.title == "COMMAND") continue;
    if (heading.title == "OWNER") heading.widest = std::clamp(width / 4, heading.widest, widest_owner);
    unsigned longest = 0;
    for (const ProcessRow& row : rows) longest = std::max(longest, columns_of(column.cell(row).text));
    heading.widest = std::min(heading.widest, longest + 1);
  }
  return share_out(headings, width);
}

/// Calls `add` with each column that is shown and its width, once `line` has reached its start.
template <class Add>
void fill(Line& line, std::span<const unsigned> widths, Add add) {
  unsigned start = line.used();
  for (std::size_t i = 0; i < widths.size(); ++i) {
    if (widths[i] == 0) continue;
    line.pad_to(start);
    add(process_columns()[i], i + 1 == widths.size() ? line.room() : widths[i]);
    start += widths[i] + 1;
  }
}

Line titles(const Arrangement& arrangement, std::span<const unsigned> widths, unsigned width) {
  Line line = gutter(false, width);
  fill(line, widths, [&](const ProcessColumn& column, unsigned room) {
    const Heading& heading = column.heading;
    const bool sorts = &column == arrangement.sorted_by;
    line.repeat(" ", heading.right ? less(room, heading.title.size()) : 0);
    line.add(heading.title, sorts ? Tone::strong : Tone::faint);
    if (sorts) line.add(descends(arrangement) ? "▼" : "▲", Tone::strong);
  });
  return line;
}

Line row_line(const ProcessRow& row, Grouping grouping, std::span<const unsigned> widths, Line line) {
  const bool nested = grouping == Grouping::by_owner;
  fill(line, widths, [&](const ProcessColumn& column, unsigned room) {
    Cell cell = column.cell(row);
    if (nested && row.process != nullptr && column.heading.title == "OWNER") cell = {"└", Tone::faint};
    if (nested && row.process == nullptr && cell.tone == Tone::plain) cell.tone = Tone::strong;
    line.field(cell, room, column.heading.right);
  });
  return line;
}

}  // namespace

bool Arrangement::has(const ProcessColumn& column) const {
  constexpr auto of_processes = parts::names("PID", "TYPE", "BUS", "ENC", "DEC");
  const std::string_view title = column.heading.title;
  if (title == "HOST") return several;
  if (title == "ENERGY") return grouping != Grouping::none;
  return grouping != Grouping::owners_only || std::ranges::find(of_processes, title) == of_processes.end();
}

void Arrangement::sort_by_next(bool rightwards) {
  const auto columns = process_columns();
  auto place = static_cast<std::size_t>(sorted_by - columns.data());
  do {
    place = (place + (rightwards ? 1 : columns.size() - 1)) % columns.size();
  } while (!has(columns[place]));
  sorted_by = &columns[place];
  reversed = false;
}

ProcessRows arranged_rows(const Cluster& cluster, const CommandLines& lines, const Arrangement& arrangement) {
  const auto terms = terms_of(arrangement.filter);
  ProcessRows processes = all_processes(cluster, lines);
  ProcessRows owners = arrangement.grouping == Grouping::none ? ProcessRows() : all_owners(cluster, processes);
  std::erase_if(processes, [&](const ProcessRow& row) { return !matches(row, terms, arrangement); });
  processes = sorted(std::move(processes), arrangement);
  if (arrangement.grouping == Grouping::none) return processes;

  std::map<std::string, ProcessRows> members;
  for (ProcessRow& row : processes) members[owner_key(*row.id.host, row.owner->name)].push_back(std::move(row));
  ProcessRows rows;
  for (ProcessRow& owner : sorted(std::move(owners), arrangement)) {
    ProcessRows& own = members[owner.id.owner];
    if (own.empty() && !matches(owner, terms, arrangement)) continue;
    rows.push_back(std::move(owner));
    if (arrangement.grouping == Grouping::by_owner) std::ranges::move(own, std::back_inserter(rows));
  }
  return rows;
}

Lines process_table(const ProcessRows& rows, const Arrangement& arrangement, const Cursor& cursor, bool focused,
                    Size room) {
  if (room.height == 0) return {};
  const auto widths = widths_for(rows, arrangement, less(room.width, 1));
  Lines lines{with_position(titles(arrangement, widths, room.width), cursor.top, room.height - 1, rows.size())};
  for (std::size_t i = cursor.top; i < rows.size() && lines.size() < room.height; ++i) {
    const bool selected = focused && i == cursor.row;
    lines.push_back(row_line(rows[i], arrangement.grouping, widths, gutter(selected, room.width)));
    if (selected) lines.back().pad_to(room.width).mark();
  }
  if (rows.empty() && room.height > 1)
    lines.push_back(
        gutter(focused, room.width)
            .add(arrangement.filter.empty() ? "No process is listed" : "Nothing matches the filter", Tone::faint));
  return lines;
}

}  // namespace gpumeter::views::tui

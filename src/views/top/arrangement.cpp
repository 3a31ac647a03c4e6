#include "views/top/arrangement.hpp"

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
  std::ranges::stable_sort(order, [&, down = arrangement.descends()](std::size_t one, std::size_t other) {
    if (!values[one] || !values[other]) return values[one].has_value() && !values[other];
    return down ? *values[other] < *values[one] : *values[one] < *values[other];
  });
  ProcessRows result;
  result.reserve(rows.size());
  for (const std::size_t place : order) result.push_back(std::move(rows[place]));
  return result;
}

}  // namespace

bool Arrangement::has(const ProcessColumn& column) const {
  constexpr auto of_processes = parts::names("PID", "TYPE", "BUS", "ENC", "DEC");
  const std::string_view title = column.heading.title;
  if (title == "HOST") return several;
  if (title == "ENERGY") return grouping != Grouping::none;
  return grouping != Grouping::owners_only || !std::ranges::contains(of_processes, title);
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

}  // namespace gpumeter::views::tui

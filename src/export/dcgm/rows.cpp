#include "export/dcgm/rows.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace gpumeter::dcgm {
namespace {

constexpr std::string_view no_break_space = "\xC2\xA0";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";  // in mid-file, where files have been joined
constexpr auto npos = std::string_view::npos;

void skip_blanks(std::string_view& text) {
  while (consume(text, " ") || consume(text, "\t") || consume(text, no_break_space) || consume(text, byte_order_mark))
    continue;
}

std::string_view without_trailing(std::string_view text, std::string_view unwanted) {
  while (!text.empty() && (unwanted.contains(text.back()) || text.ends_with(no_break_space)))
    text.remove_suffix(unwanted.contains(text.back()) ? 1 : no_break_space.size());
  return text;
}

std::string_view take_until(std::string_view& text, std::string_view ends) {
  const std::string_view taken = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(taken.size());
  return taken;
}

bool starts_a_row(std::string_view line) {
  while (consume(line, "\"") || consume(line, "#") || consume(line, " ") || consume(line, "\t")) continue;
  return lower_case(line.substr(0, 5)) == "dcgm_";
}

/// A cell in RFC 4180's quotes, if that is what `text` starts with. Other quotes are only text, and one that is left
/// open must not swallow the rows below it.
std::optional<std::string> take_quoted(std::string_view& text) {
  if (!text.starts_with('"')) return std::nullopt;
  std::string cell;
  for (std::string_view rest = text.substr(1); !rest.empty();) {
    cell += take_until(rest, "\"\r\n");
    if (consume(rest, "\"\"")) {
      cell += '"';
    } else if (consume(rest, "\"")) {
      const auto next = rest.find_first_not_of(' ');
      if (next != npos && !std::string_view(",;\t\r\n").contains(rest[next])) break;
      text = rest;
      return cell;
    } else if (consume(rest, "\r\n") || consume(rest, "\n") || consume(rest, "\r")) {
      if (starts_a_row(rest)) break;
      cell += '\n';
    }
  }
  return std::nullopt;
}

std::string take_word(std::string_view& text) {
  skip_blanks(text);
  const auto quoted = take_quoted(text);
  const std::string_view word = quoted ? trim(*quoted) : without_trailing(take_until(text, ",;\t\r\n"), " ");
  skip_blanks(text);
  if (!consume(text, ",")) consume(text, ";");
  return std::string(word);
}

std::string take_help(std::string_view& text) {
  skip_blanks(text);
  const std::string quoted = take_quoted(text).value_or("");
  // A spreadsheet fills each row up with empty cells.
  std::string_view rest = without_trailing(take_until(text, "\r\n"), ",;\t ");
  while (rest.ends_with("\"\"") && (rest.size() == 2 || std::string_view(",;\t").contains(rest[rest.size() - 3])))
    rest = without_trailing(rest.substr(0, rest.size() - 2), ",;\t ");
  return std::string(trim(quoted + std::string(rest)));
}

}  // namespace

std::vector<Row> split_rows(std::string_view text) {
  std::vector<Row> rows;
  for (unsigned line = 1; !text.empty(); ++line) {
    skip_blanks(text);
    if (text.starts_with('#')) take_until(text, "\r\n");
    Row row{line};
    const std::string_view start = text;
    row.name = take_word(text);
    row.type = take_word(text);
    row.help = take_help(text);
    // A spreadsheet that split at semicolons has put the whole row into its first cell.
    const auto inner = start.starts_with('"') && row.type.empty() && row.name.contains(',') ? split_rows(row.name)
                                                                                            : std::vector<Row>();
    if (inner.size() == 1) row = {line, inner.front().name, inner.front().type, inner.front().help};
    line += static_cast<unsigned>(std::ranges::count(start.substr(0, start.size() - text.size()), '\n'));
    if (!row.name.empty() && !row.name.starts_with('#')) rows.push_back(std::move(row));
    consume(text, "\r");
    consume(text, "\n");
  }
  return rows;
}

}  // namespace gpumeter::dcgm

#include "base/text.hpp"

#include <algorithm>
#include <array>
#include <boost/nowide/utf/convert.hpp>
#include <cctype>
#include <cmath>
#include <numeric>
#include <utility>

namespace gpumeter {

std::string valid_utf8(std::string_view bytes) {
  return boost::nowide::utf::convert_string<char>(bytes.begin(), bytes.end());
}

std::string printable(std::string_view text) {
  std::u32string points = boost::nowide::utf::convert_string<char32_t>(text.begin(), text.end());
  std::ranges::replace_if(
      points,
      [](char32_t c) {
        return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
      },
      U'?');
  return boost::nowide::utf::convert_string<char>(points.data(), points.data() + points.size());
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

std::string upper_case(std::string_view text) {
  std::string upper(text);
  std::ranges::transform(upper, upper.begin(), [](unsigned char c) { return std::toupper(c); });
  return upper;
}

std::string as_identifier(std::string_view text) {
  std::string name(text);
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

std::string counted(std::size_t count, std::string_view noun) {
  const char* plural = noun.ends_with('s') ? "es" : "s";
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : plural);
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const auto first = text.find_first_not_of(space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::string_view without_bom(std::string_view text) {
  consume(text, "\xEF\xBB\xBF");
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (true) {
    const auto end = text.find(separator);
    pieces.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::pair<std::string_view, std::string_view> cut(std::string_view text, std::string_view separator) {
  const auto at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + separator.size())};
}

bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view value_of_line(std::string_view text, std::string_view key) {
  while (!text.empty()) {
    auto [line, rest] = cut(text, "\n");
    if (consume(line, key)) return trim(line);
    text = rest;
  }
  return {};
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> costs(to.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char c : from) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t i = 0; i < to.size(); ++i) {
      diagonal =
          std::exchange(costs[i + 1], std::min({costs[i] + 1, costs[i + 1] + 1, diagonal + (c == to[i] ? 0 : 1)}));
    }
  }
  return costs.back();
}

std::optional<Seconds> parse_duration(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, Seconds>, 6> units{
      {{"ms", 0.001}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}, {"w", 604800}}};
  if (const auto bare = parse_number<Seconds>(text)) return std::isfinite(*bare) && *bare >= 0 ? bare : std::nullopt;
  Seconds total = 0;
  do {
    const auto digits = text.substr(0, text.find_first_not_of("0123456789."));
    const auto number = parse_number<Seconds>(digits);
    text.remove_prefix(digits.size());
    const auto* unit = std::ranges::find_if(units, [&](const auto& known) { return consume(text, known.first); });
    if (!number || unit == units.end()) return std::nullopt;
    total += *number * unit->second;
  } while (!text.empty());
  return total;
}

}  // namespace gpumeter

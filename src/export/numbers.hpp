#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>

namespace gpumeter {

/// Appends a number with up to six decimals, or three from a billion on. Sums and means carry noise far below that,
/// which would only lengthen the text.
inline void append_number(std::string& out, double value) {
  std::array<char, 40> digits;  // NOLINT(*-member-init): to_chars fills it
  const double size = std::abs(value);
  if (!(size < 9e18)) {
    out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
    return;
  }
  const std::uint64_t unit = size < 1e9 ? 1'000'000 : 1'000;
  auto whole = static_cast<std::uint64_t>(size);
  // NOLINTNEXTLINE(*-incorrect-roundings): it is never negative
  auto fraction = static_cast<std::uint64_t>(((size - static_cast<double>(whole)) * static_cast<double>(unit)) + 0.5);
  whole += fraction / unit;
  fraction %= unit;
  if (value < 0 && whole + fraction > 0) out += '-';
  char* end = std::to_chars(digits.begin(), digits.end(), whole).ptr;
  if (fraction > 0) {
    // Adding the unit keeps the leading zeros, and its 1 becomes the point.
    char* const point = end;
    end = std::to_chars(point, digits.end(), unit + fraction).ptr;
    *point = '.';
    while (end[-1] == '0') --end;
  }
  out.append(digits.data(), end);
}

/// How the replaced tools spell their numbers.
enum class NumberStyle : std::uint8_t {
  plain,
  six_decimals,  ///< 27.150000
  python,        ///< 47.0
  go,            ///< 1.6945512448e+10
};

inline void append_number(std::string& out, double value, NumberStyle style) {
  const std::size_t start = out.size();
  if (style == NumberStyle::go && std::abs(value) >= 1e6) {
    std::array<char, 40> digits;  // NOLINT(*-member-init): to_chars fills it
    out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value, std::chars_format::scientific).ptr);
    return;
  }
  append_number(out, value);
  if (style != NumberStyle::python && style != NumberStyle::six_decimals) return;
  const std::string_view text = std::string_view(out).substr(start);
  if (text.contains('e')) return;
  const std::size_t decimals = text.contains('.') ? text.size() - text.find('.') - 1 : 0;
  const std::size_t least = style == NumberStyle::python ? 1 : 6;
  if (decimals == 0) out += '.';
  out.append(least - std::min(decimals, least), '0');
}

/// Drops the fraction. The way through base units and back can leave a whole number a last bit short, as 0.29 * 100 is.
inline double truncated(double value) { return std::trunc(value * (1 + 4e-16)); }

}  // namespace gpumeter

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

}  // namespace gpumeter

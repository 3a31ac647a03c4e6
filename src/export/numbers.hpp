#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>

namespace gpumeter {

/// Appends a whole number as digits, and any other in the shortest form that reads back the same.
inline void append_number(std::string& out, double value) {
  constexpr double largest_integer = 9e18;
  std::array<char, 32> digits;  // NOLINT(*-member-init): to_chars fills it
  const bool whole =
      std::abs(value) < largest_integer && value == static_cast<double>(static_cast<std::int64_t>(value));
  const auto end = whole ? std::to_chars(digits.begin(), digits.end(), static_cast<std::int64_t>(value))
                         : std::to_chars(digits.begin(), digits.end(), value);
  out.append(digits.data(), end.ptr);
}

/// To six decimals. Sums and means carry noise far below that, which would only lengthen the text.
inline double tidy(double value) {
  return std::abs(value) < 1e9 ? std::nearbyint(value * 1e6) / 1e6 : std::nearbyint(value * 1e3) / 1e3;
}

}  // namespace gpumeter

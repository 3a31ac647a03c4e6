#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"

namespace gpumeter {

/// Replaces bytes that are not UTF-8 with U+FFFD. All text from outside passes through here on its way in.
std::string valid_utf8(std::string_view bytes);

/// Replaces control characters, so that text cannot add a line to a log, send an escape sequence to a terminal, or turn
/// the direction of what follows it.
std::string printable(std::string_view text);

/// Only ASCII letters change.
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);

/// Each character but ASCII letters and digits becomes an underscore.
std::string as_identifier(std::string_view text);

/// "1 GPU", "8 GPUs", "2 processes".
std::string counted(std::size_t count, std::string_view noun);

std::string_view trim(std::string_view text);

/// Without the byte order mark that Windows puts before UTF-8.
std::string_view without_bom(std::string_view text);

/// The pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The text before and after the first `separator`; all of it and nothing where there is none.
std::pair<std::string_view, std::string_view> cut(std::string_view text, std::string_view separator);

/// Removes `prefix` from `text` if it is there.
bool consume(std::string_view& text, std::string_view prefix);

/// The trimmed rest of the first line that starts with `key`, as in /proc/meminfo.
std::string_view value_of_line(std::string_view text, std::string_view key);

/// The least number of characters to add, drop or change.
std::size_t edit_distance(std::string_view from, std::string_view to);

/// The whole of `text` as a number. An integer may be given a `base`.
template <class Number>
std::optional<Number> parse_number(std::string_view text, auto... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

/// A duration as Prometheus and Go write it: "500ms", "5s", "1m30s". A bare number is seconds.
std::optional<Seconds> parse_duration(std::string_view text);

}  // namespace gpumeter

#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <expected>
#include <string>
#include <system_error>
#include <utility>

namespace gpumeter {

/// A value, or one line for a person that says why there is none.
template <class T = void>
using Result = std::expected<T, std::string>;

template <class... Args>
std::unexpected<std::string> failure(fmt::format_string<Args...> format, Args&&... args) {
  return std::unexpected(fmt::format(format, std::forward<Args>(args)...));
}

/// Whether it worked, without its value.
template <class T>
Result<> outcome_of(const Result<T>& result) {
  return result ? Result<>() : std::unexpected(result.error());
}

inline std::string errno_text(int code = errno) { return std::generic_category().message(code); }

}  // namespace gpumeter

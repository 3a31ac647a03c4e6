#pragma once

#include <cstdlib>
#include <string>

namespace gpumeter {

/// An environment variable; empty if it is not set.
inline std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing ever sets one
  return value != nullptr ? value : "";
}

}  // namespace gpumeter

#pragma once

#include <cstdint>

namespace gpumeter::datadog {

/// Whose names and tags are sent: those of one of the three `nvml` checks, or gpumeter's own.
enum class Names : std::uint8_t { original, docker, extras, native };

}  // namespace gpumeter::datadog

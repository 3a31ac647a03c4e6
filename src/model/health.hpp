#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/parts.hpp"

namespace gpumeter {

/// The numbers are the exit codes and metric values that users see.
enum class HealthStatus : std::uint8_t { good, warning, failed, unknown };

/// In rising order of what it costs.
enum class Action : std::uint8_t { none, restart_application, reset, reboot, replace };

inline constexpr auto health_status_names = parts::names("good", "warning", "failed", "unknown");
inline constexpr auto action_names = parts::names("none", "restart_application", "reset", "reboot", "replace");

inline std::string_view name_of(HealthStatus status) {
  return health_status_names.at(static_cast<std::size_t>(status));
}
inline std::string_view name_of(Action action) { return action_names.at(static_cast<std::size_t>(action)); }

struct Problem {
  std::string reason;  ///< an identifier
  Action action = Action::none;
  std::string text{};  ///< for a person
};

struct Verdict {
  HealthStatus status = HealthStatus::unknown;
  std::vector<Problem> problems{};  ///< the worst first
};

}  // namespace gpumeter

#pragma once

#include <chrono>

namespace gpumeter {

using Seconds = double;

/// Later than any reading of either clock.
constexpr Seconds never = 1e18;

/// For intervals and deadlines. All processes of a host share it, so the probe's times mean the same in the agent.
inline Seconds steady_now() {
  return std::chrono::duration<Seconds>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Seconds since 1970. It can step in either direction.
inline Seconds wall_now() {
  return std::chrono::duration<Seconds>(std::chrono::system_clock::now().time_since_epoch()).count();
}

inline std::chrono::nanoseconds as_duration(Seconds seconds) {
  return std::chrono::ceil<std::chrono::nanoseconds>(std::chrono::duration<Seconds>(seconds));
}

}  // namespace gpumeter

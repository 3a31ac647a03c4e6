#pragma once

#include <cstdint>
#include <string_view>

namespace gpumeter::log {

enum class Level : std::uint8_t { debug, info, warn, error };
enum class Format : std::uint8_t { text, json };

void configure(Level least, Format format);

/// Writes one line to standard error, unless it is what was last said on `topic`. Callers report their state every
/// time, and the log shows the changes. A state that flaps is written three times in ten minutes at most.
void report(Level level, std::string_view topic, std::string_view message);

/// Reports `message` if the last word on `topic` was a warning or an error, and is silent otherwise.
void recovered(std::string_view topic, std::string_view message);

inline void info(std::string_view topic, std::string_view message) { report(Level::info, topic, message); }
inline void warn(std::string_view topic, std::string_view message) { report(Level::warn, topic, message); }

}  // namespace gpumeter::log

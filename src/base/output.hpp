#pragma once

#include <string_view>

namespace gpumeter {

/// Writes to standard output, and returns 0 or an errno. A pipe that nobody empties cannot keep it from giving up once
/// `stop_fd` is readable.
int write_output(std::string_view text, int stop_fd = -1);

}  // namespace gpumeter

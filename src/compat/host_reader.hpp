#pragma once

#include <functional>
#include <span>

#include "serve/host.hpp"

namespace gpumeter::compat {

/// Reads gpumeter's own flags and variables for the host, such as --demo, from the words that a tool does not know.
using HostReader = std::function<Result<HostOptions>(const std::vector<std::string>& words)>;

}  // namespace gpumeter::compat

#pragma once

#include <functional>
#include <span>

#include "serve/host.hpp"

namespace gpumeter::compat {

/// Reads gpumeter's own flags and variables for the host, such as --demo, from the words that a tool does not know.
using HostReader = std::function<Result<HostOptions>(const std::vector<std::string>& words)>;

/// Returns the exit status.
int gpustat(std::span<const std::string> words, const HostReader& read_host);

}  // namespace gpumeter::compat

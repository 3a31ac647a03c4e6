#pragma once

#include "compat/host_reader.hpp"

namespace gpumeter::compat {

/// Returns the exit status.
int gpustat(std::span<const std::string> words, const HostReader& read_host);

}  // namespace gpumeter::compat

#pragma once

#include "compat/host_reader.hpp"

namespace gpumeter::compat {

/// Runs as Netdata's external plugin until it is told to stop, or nobody reads it.
Result<> nv_plugin(std::span<const std::string> words, const HostReader& read_host);

}  // namespace gpumeter::compat

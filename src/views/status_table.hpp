#pragma once

#include "views/feed.hpp"
#include "views/terminal.hpp"

namespace gpumeter::views {

/// With `several`, each row starts with its host.
std::string status_table(const Hosts& hosts, bool several, const Terminal& terminal);

}  // namespace gpumeter::views

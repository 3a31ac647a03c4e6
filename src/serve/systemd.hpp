#pragma once

#include <string_view>

namespace gpumeter {

/// Sends a state such as "READY=1" to NOTIFY_SOCKET, if there is one.
void notify_systemd(std::string_view state);

}  // namespace gpumeter

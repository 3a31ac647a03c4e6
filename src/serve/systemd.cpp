#include "serve/systemd.hpp"

#include "base/environment.hpp"
#include "base/unix_socket.hpp"

namespace gpumeter {

void notify_systemd(std::string_view state) {
  std::string name = variable("NOTIFY_SOCKET");
  if (name.empty()) return;
  if (name.front() == '@') name.front() = '\0';  // in the abstract namespace
  if (const auto manager = unix_socket(SOCK_DGRAM, connect, name))
    send(manager->get(), state.data(), state.size(), MSG_NOSIGNAL);
}

}  // namespace gpumeter

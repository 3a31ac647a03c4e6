#include "serve/systemd.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>

#include "base/environment.hpp"
#include "base/fd.hpp"

namespace gpumeter {

void notify_systemd(std::string_view state) {
  std::string name = variable("NOTIFY_SOCKET");
  sockaddr_un address{AF_UNIX, {}};
  if (name.empty() || name.size() >= sizeof address.sun_path) return;
  if (name.front() == '@') name.front() = '\0';  // in the abstract namespace
  name.copy(std::data(address.sun_path), name.size());
  const Fd sender(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!sender) return;
  sendto(sender.get(), state.data(), state.size(), MSG_NOSIGNAL, reinterpret_cast<const sockaddr*>(&address),
         static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + name.size()));
}

}  // namespace gpumeter

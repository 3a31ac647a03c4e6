#include "base/unix_socket.hpp"

#include <sys/un.h>

#include <cerrno>

namespace gpumeter {

std::expected<Fd, int> unix_socket(int type, int (*join)(int, const sockaddr*, socklen_t), std::string_view path) {
  sockaddr_un address{AF_UNIX, {}};
  if (path.size() >= sizeof address.sun_path) return std::unexpected(ENAMETOOLONG);
  path.copy(std::data(address.sun_path), path.size());
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size());
  Fd socket(::socket(AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!socket || join(socket.get(), reinterpret_cast<const sockaddr*>(&address), size) != 0)
    return std::unexpected(errno);
  return socket;
}

}  // namespace gpumeter

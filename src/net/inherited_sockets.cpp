#include "net/inherited_sockets.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/environment.hpp"
#include "base/text.hpp"

namespace gpumeter::net {
namespace {

constexpr int first_fd = 3;

/// 0 where `fd` is no socket.
int socket_option(int fd, int name) {
  int value = 0;
  socklen_t size = sizeof value;
  return getsockopt(fd, SOL_SOCKET, name, &value, &size) == 0 ? value : 0;
}

}  // namespace

Result<std::vector<InheritedSocket>> inherited_sockets() {
  const int count = parse_number<int>(variable("LISTEN_FDS")).value_or(0);
  if (count < 1) return failure("systemd passed no socket (LISTEN_FDS); start gpumeter through a .socket unit");
  if (parse_number<pid_t>(variable("LISTEN_PID")) != getpid()) {
    return failure("systemd's sockets are for another process (LISTEN_PID); a wrapper must exec gpumeter");
  }
  std::vector<InheritedSocket> sockets;
  for (int fd = first_fd; fd - first_fd < count; ++fd) {
    const int family = socket_option(fd, SO_DOMAIN);
    if ((family != AF_INET && family != AF_INET6) || socket_option(fd, SO_ACCEPTCONN) == 0) {
      return failure("descriptor {} from systemd is not a listening TCP socket; use ListenStream=PORT and Accept=no",
                     fd);
    }
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    sockets.push_back({fd, family == AF_INET6});
  }
  return sockets;
}

}  // namespace gpumeter::net

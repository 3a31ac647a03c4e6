#pragma once

#include <vector>

#include "base/result.hpp"

namespace gpumeter::net {

struct InheritedSocket {
  int fd;
  bool is_ipv6;
};

/// The listening TCP sockets that systemd passed, as sd_listen_fds(3) describes. Children will not inherit them.
Result<std::vector<InheritedSocket>> inherited_sockets();

}  // namespace gpumeter::net

#pragma once

#include <sys/socket.h>

#include <expected>
#include <string_view>

#include "base/fd.hpp"

namespace gpumeter {

/// A Unix socket of `type` that does not block, joined to `path` by `connect` or `bind`. The failure is an errno.
std::expected<Fd, int> unix_socket(int type, int (*join)(int, const sockaddr*, socklen_t), std::string_view path);

inline std::expected<Fd, int> connect_to(std::string_view path) { return unix_socket(SOCK_STREAM, connect, path); }

}  // namespace gpumeter

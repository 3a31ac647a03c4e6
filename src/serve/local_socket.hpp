#pragma once

// How the commands on a host find its agents: by their Unix sockets in --path.runtime.

#include <sys/types.h>

#include <string>
#include <vector>

#include "base/result.hpp"
#include "base/unix_socket.hpp"

namespace gpumeter {

/// A socket's name ends in what it is for: the same HTTP as the agent's port has, or `release` and `resume`. The third
/// is there only while the agent is released, so that no view opens the driver meanwhile.
constexpr std::string_view http_socket = ".sock";
constexpr std::string_view control_socket = ".control";
constexpr std::string_view released_socket = ".released";

/// A folder of sockets. It is reached through a descriptor, since a socket's path may have only 107 bytes.
class SocketFolder {
 public:
  explicit SocketFolder(const std::string& path);

  /// Their paths, which hold for as long as this object lives.
  std::vector<std::string> sockets(std::string_view kind) const;
  std::string path_of(std::string_view name) const;

  /// Whether there may be sockets that this user cannot see.
  bool is_forbidden() const { return forbidden_; }

 private:
  Fd folder_;
  bool forbidden_;
};

bool any_agent_is_released(const std::vector<std::string>& folders);

/// An agent's own socket, which is removed when this object ends.
class LocalSocket {
 public:
  explicit LocalSocket(const std::string& folder) : folder_(folder) {}
  LocalSocket(const LocalSocket&) = delete;
  LocalSocket& operator=(const LocalSocket&) = delete;
  ~LocalSocket();

  /// Also removes the sockets of agents that were killed.
  Result<Fd> open(std::string_view kind, mode_t mode);

 private:
  SocketFolder folder_;
  std::string path_;
};

}  // namespace gpumeter

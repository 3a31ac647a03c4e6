#pragma once

// How the commands on a host find its agents: each has a Unix socket in --path.runtime that speaks the same HTTP.

#include <string>
#include <vector>

#include "base/fd.hpp"
#include "base/result.hpp"

namespace gpumeter {

/// A folder of sockets. It is reached through a descriptor, since a socket's path may have only 107 bytes.
class SocketFolder {
 public:
  explicit SocketFolder(const std::string& path);

  /// The paths of the agents' sockets, which hold for as long as this object lives.
  std::vector<std::string> sockets() const;
  std::string path_of(std::string_view name) const;

 private:
  Fd folder_;
};

/// An agent's own socket, which is removed when this object ends.
class LocalSocket {
 public:
  explicit LocalSocket(const std::string& folder) : folder_(folder) {}
  LocalSocket(const LocalSocket&) = delete;
  LocalSocket& operator=(const LocalSocket&) = delete;
  ~LocalSocket();

  /// Also removes the sockets of agents that were killed.
  Result<Fd> open(bool for_everyone);

 private:
  SocketFolder folder_;
  std::string path_;
};

}  // namespace gpumeter

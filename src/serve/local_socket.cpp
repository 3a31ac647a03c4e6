#include "serve/local_socket.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <random>

#include "base/files.hpp"

namespace gpumeter {

SocketFolder::SocketFolder(const std::string& path)
    : folder_(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)), forbidden_(!folder_ && errno == EACCES) {}

std::string SocketFolder::path_of(std::string_view name) const {
  return fmt::format("/proc/self/fd/{}/{}", folder_.get(), name);
}

std::vector<std::string> SocketFolder::sockets(std::string_view kind) const {
  std::vector<std::string> paths;
  for (const DirectoryEntry& entry : entries_of(path_of(""))) {
    if (entry.name.starts_with("agent-") && entry.name.ends_with(kind)) paths.push_back(path_of(entry.name));
  }
  std::ranges::sort(paths);
  return paths;
}

bool any_agent_is_released(const std::vector<std::string>& folders) {
  // Nothing is ever accepted there, so its queue may be full.
  const auto is_alive = [](const std::string& socket) {
    const auto tried = connect_to(socket);
    return tried || tried.error() == EAGAIN;
  };
  return std::ranges::any_of(folders, [&](const std::string& path) {
    const SocketFolder folder(path);
    return std::ranges::any_of(folder.sockets(released_socket), is_alive);
  });
}

LocalSocket::~LocalSocket() {
  if (!path_.empty()) unlink(path_.c_str());
}

Result<Fd> LocalSocket::open(std::string_view kind, mode_t mode) {
  for (const std::string& other : folder_.sockets(kind)) {
    if (const auto tried = connect_to(other); !tried && tried.error() == ECONNREFUSED) unlink(other.c_str());
  }
  // Agents in containers all have the same pid. It gets its name once it listens, or another would take it for dead.
  const std::string name = folder_.path_of(fmt::format("agent-{:08x}", std::random_device{}()));
  const std::string path = name + std::string(kind);
  auto socket = unix_socket(SOCK_STREAM, bind, name);
  if (!socket) return std::unexpected(errno_text(socket.error()));
  const bool ready = chmod(name.c_str(), mode) == 0 && listen(socket->get(), SOMAXCONN) == 0 &&
                     rename(name.c_str(), path.c_str()) == 0;
  if (!ready) return std::unexpected(errno_text());
  path_ = path;
  return std::move(*socket);
}

}  // namespace gpumeter

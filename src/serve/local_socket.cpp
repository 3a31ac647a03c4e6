#include "serve/local_socket.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <random>

#include "base/files.hpp"

namespace gpumeter {
namespace {

Fd new_socket() { return Fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)); }

bool reach(int (*call)(int, const sockaddr*, socklen_t), const Fd& socket, const std::string& path) {
  sockaddr_un address{AF_UNIX, {}};
  path.copy(std::data(address.sun_path), sizeof address.sun_path - 1);
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

}  // namespace

SocketFolder::SocketFolder(const std::string& path) : folder_(::open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {}

std::string SocketFolder::path_of(std::string_view name) const {
  return fmt::format("/proc/self/fd/{}/{}", folder_.get(), name);
}

std::vector<std::string> SocketFolder::sockets() const {
  std::vector<std::string> paths;
  for (const DirectoryEntry& entry : list_directory(path_of("")).value_or(std::vector<DirectoryEntry>{})) {
    if (entry.name.starts_with("agent-") && entry.name.ends_with(".sock")) paths.push_back(path_of(entry.name));
  }
  std::ranges::sort(paths);
  return paths;
}

LocalSocket::~LocalSocket() {
  if (!path_.empty()) unlink(path_.c_str());
}

Result<Fd> LocalSocket::open(bool for_everyone) {
  for (const std::string& other : folder_.sockets()) {
    if (!reach(connect, new_socket(), other) && errno == ECONNREFUSED) unlink(other.c_str());
  }
  // Agents in containers all have the same pid. It gets its name once it listens, or another would take it for dead.
  const std::string name = folder_.path_of(fmt::format("agent-{:08x}", std::random_device{}()));
  Fd socket = new_socket();
  const bool ready = reach(bind, socket, name) && chmod(name.c_str(), for_everyone ? 0666 : 0660) == 0 &&
                     listen(socket.get(), SOMAXCONN) == 0 && rename(name.c_str(), (name + ".sock").c_str()) == 0;
  if (!ready) return std::unexpected(errno_text());
  path_ = name + ".sock";
  return socket;
}

}  // namespace gpumeter

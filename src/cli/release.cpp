#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "serve/control.hpp"

namespace gpumeter::cli {
namespace {

/// An agent answers by the deadline that it is given, unless it has been stopped.
constexpr Seconds time_to_answer = 2;

/// A user's agent blocks root's reset as much as root's own does.
std::vector<std::string> folders_to_ask(const HostOptions& options) {
  auto folders = runtime_folders(options);
  if (geteuid() != 0 || !options.runtime.empty()) return folders;
  for (const DirectoryEntry& user : entries_of("/run/user"))
    folders.push_back(fmt::format("/run/user/{}/gpumeter", user.name));
  return folders;
}

Result<std::vector<Fd>> connect_to_agents(const HostOptions& options) {
  std::vector<Fd> agents;
  for (const std::string& path : folders_to_ask(options)) {
    const auto refusal = failure("only its own user or root can do that to the agent in {}", path);
    const SocketFolder folder(path);
    if (folder.is_forbidden()) return refusal;
    for (const std::string& socket : folder.sockets(control_socket)) {
      auto agent = connect_to(socket);
      if (agent) {
        agents.push_back(std::move(*agent));
      } else if (agent.error() != ECONNREFUSED && agent.error() != ENOENT) {
        return agent.error() == EACCES ? refusal : failure("the agent in {}: {}", path, errno_text(agent.error()));
      }
    }
  }
  return agents;
}

Result<> tell(std::span<const Fd> agents, std::string_view word, Seconds timeout) {
  const std::string line = fmt::format("{} {}\n", word, timeout);
  const Seconds deadline = steady_now() + timeout + time_to_answer;
  for (const Fd& agent : agents) send(agent.get(), line.data(), line.size(), MSG_NOSIGNAL);
  for (const Fd& agent : agents) {
    if (!wait_readable(agent.get(), deadline)) return failure("it has not answered within {} s", timeout);
    std::array<char, 256> reply{};
    const auto size = recv(agent.get(), reply.data(), reply.size(), 0);
    if (size <= 0) return failure("it has hung up, as it does on anyone but its own user and root");
    if (const auto text = trim({reply.data(), static_cast<std::size_t>(size)}); text != order::done)
      return failure("{}", text);
  }
  return {};
}

/// The status that a shell would give. As in a shell, Ctrl-C is for the command.
int run_to_end(std::vector<std::string> words) {
  sigset_t ordinary;
  sigemptyset(&ordinary);
  sigaddset(&ordinary, SIGPIPE);
  for (const int number : {SIGINT, SIGQUIT}) {
    if (std::signal(number, SIG_IGN) != SIG_IGN) sigaddset(&ordinary, number);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &ordinary);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, words.front().c_str(), nullptr, &attributes, null_terminated(words).data(), environ);
  posix_spawnattr_destroy(&attributes);
  if (error != 0)
    return complain(fmt::format("cannot run {}: {}", words.front(), errno_text(error)), error == ENOENT ? 127 : 126);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

std::string no_agent(const HostOptions& options) {
  return "no agent has a socket in " + runtime_folders(options).front();
}

}  // namespace

int release(const ReleaseOptions& options) {
  const bool has_command = !options.command.empty();
  const int own_failure = has_command ? release_failed : EXIT_FAILURE;
  const auto agents = connect_to_agents(options.host);
  if (!agents) return complain(agents.error(), own_failure);
  if (agents->empty()) {
    complain(no_agent(options.host) + (has_command ? ", so there is nothing to release" : ""), 0);
    return has_command ? run_to_end(options.command) : own_failure;
  }
  if (const auto let_go = tell(*agents, has_command ? order::hold : order::release, options.timeout); !let_go)
    return complain(fmt::format("the agent has not let go{}: {}", has_command ? ", so the command was not run" : "",
                                let_go.error()),
                    own_failure);
  if (!has_command) {
    fmt::print("The agent has let go of the driver. `gpumeter resume` gives it back.\n");
    return EXIT_SUCCESS;
  }
  const int status = run_to_end(options.command);
  static_cast<void>(tell(*agents, order::unhold, options.timeout));
  return status;
}

Result<> resume(const ReleaseOptions& options) {
  const auto agents = connect_to_agents(options.host);
  if (!agents || agents->empty()) return std::unexpected(agents ? no_agent(options.host) : agents.error());
  const auto resumed = tell(*agents, order::resume, options.timeout);
  return resumed ? resumed : failure("the agent has not resumed: {}", resumed.error());
}

}  // namespace gpumeter::cli

#include "base/child.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "base/fd.hpp"
#include "base/text.hpp"

namespace gpumeter {
namespace {

std::vector<std::string> merged_environment(std::vector<std::string> variables) {
  const auto overrides = variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto same_name = [&](std::string_view other) { return cut(other, "=").first == cut(*entry, "=").first; };
    if (std::ranges::none_of(overrides, same_name)) variables.emplace_back(*entry);
  }
  return variables;
}

}  // namespace

std::vector<char*> null_terminated(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

Result<Child> Child::start(const Command& command) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&actions, standard, "/dev/null", O_RDWR, 0);
  }
  // Copies with high numbers, so that placing one descriptor cannot overwrite the next.
  constexpr int above_all_targets = 10;
  std::vector<Fd> copies;
  for (const auto [ours, theirs] : command.descriptors) {
    copies.emplace_back(fcntl(ours, F_DUPFD_CLOEXEC, above_all_targets));
    posix_spawn_file_actions_adddup2(&actions, copies.back().get(), theirs);
  }

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

  auto arguments = command.arguments;
  auto environment = merged_environment(command.environment);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, command.program.c_str(), &actions, &attributes,
                                 null_terminated(arguments).data(), null_terminated(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) return failure("cannot start {}: {}", command.program, errno_text(error));
  return Child(pid);
}

void Child::signal(int number) const {
  if (!status_) kill(pid_, number);
}

bool Child::wait_until(Seconds deadline) {
  while (!status_) {
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) != 0) {
      status_ = status;
    } else if (steady_now() >= deadline) {
      return false;
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }
  return true;
}

std::string Child::ending() const {
  if (!status_) return "still running";
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc returns constant text for the signals that it knows
  if (WIFSIGNALED(*status_)) return strsignal(WTERMSIG(*status_));
  return fmt::format("exit status {}", WEXITSTATUS(*status_));
}

Result<std::string> output_of(Command command, Seconds timeout, std::size_t limit) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return failure("no pipe: {}", errno_text());
  const Fd ours(ends[0]);
  auto child = [&, theirs = Fd(ends[1])] {
    command.descriptors.push_back({theirs.get(), STDOUT_FILENO});
    return Child::start(command);
  }();
  if (!child) return std::unexpected(child.error());

  const Seconds deadline = steady_now() + timeout;
  std::string output;
  std::array<char, 4096> chunk{};
  while (output.size() <= limit && steady_now() < deadline && wait_readable(ours.get(), deadline)) {
    const auto count = read(ours.get(), chunk.data(), chunk.size());
    if (count <= 0) break;
    output.append(chunk.data(), static_cast<std::size_t>(count));
  }
  const std::string& name = command.arguments.front();
  if (output.size() <= limit && child->wait_until(deadline)) {
    const bool usable = child->succeeded() || (command.may_fail && !trim(output).empty());
    return usable ? Result<std::string>(std::move(output)) : failure("{} failed: {}", name, child->ending());
  }
  child->signal(SIGKILL);
  child->wait_until(steady_now() + timeout);
  return output.size() > limit ? failure("{} said too much", name) : failure("{} took over {} s", name, timeout);
}

}  // namespace gpumeter

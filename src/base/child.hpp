#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/result.hpp"

namespace gpumeter {

struct Command {
  std::string program;                     ///< a path, or a name to look for on PATH; no shell is involved
  std::vector<std::string> arguments;      ///< starting with the name that the child sees
  std::vector<std::string> environment{};  ///< NAME=value, over this process's own
  struct Inherit {
    int ours;
    int theirs;
  };
  std::vector<Inherit> descriptors{};  ///< standard input, output and error are /dev/null unless named here
  bool may_fail = false;               ///< `output_of` gives what it has said, if anything, whatever its exit status
};

/// A child process in a session of its own, so that a terminal's Ctrl-C reaches only the parent.
class Child {
 public:
  static Result<Child> start(const Command& command);

  void signal(int number) const;

  /// Whether it has ended by `deadline`; it is reaped if so. A process stuck in the kernel can outlive SIGKILL.
  bool wait_until(Seconds deadline);

  /// How it ended, in words, once it has.
  std::string ending() const;
  bool succeeded() const { return status_ == 0; }

 private:
  explicit Child(pid_t pid) : pid_(pid) {}

  pid_t pid_;
  std::optional<int> status_;
};

/// As exec wants them.
std::vector<char*> null_terminated(std::vector<std::string>& words);

/// Runs a command and returns its standard output. One that takes too long or says too much is killed.
Result<std::string> output_of(Command command, Seconds timeout, std::size_t limit);

}  // namespace gpumeter

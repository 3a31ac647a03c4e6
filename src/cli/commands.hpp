#pragma once

#include <functional>
#include <string>

#include "base/text.hpp"
#include "serve/host.hpp"

namespace gpumeter::cli {

struct RecordOptions {
  HostOptions host;
  std::string file;
  Seconds duration = 10;
};

Result<> record(const RecordOptions& options);

struct ReleaseOptions {
  HostOptions host;
  Seconds timeout = 10;
  std::vector<std::string> command;
};

/// As env and timeout have it, so that it is not taken for the command's own status.
constexpr int release_failed = 125;

int release(const ReleaseOptions& options);
Result<> resume(const ReleaseOptions& options);

/// Writes one line to standard error, and returns `status`.
inline int complain(std::string_view message, int status) {
  fmt::print(stderr, "gpumeter: {}\n", printable(message));
  return status;
}

inline int finish(const Result<>& result) { return result ? EXIT_SUCCESS : complain(result.error(), EXIT_FAILURE); }

/// The flags' definitions take more memory than the agent, so they are gone by the time that what it returns is run.
std::function<int()> parse_command(std::vector<std::string> words);

}  // namespace gpumeter::cli

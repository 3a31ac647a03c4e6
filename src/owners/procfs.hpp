#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpumeter::owners {

struct ProcessStat {
  std::string command;
  std::uint64_t start_time = 0;  ///< with the pid, it tells one process from every other since the boot
  double cpu_seconds = 0;
  double resident_bytes = 0;
  bool exiting = false;  ///< its cgroups may already read as the root
};

std::optional<ProcessStat> parse_stat(std::string_view text);

/// The host's /proc. Apart from `memory_of`, nothing here can block on a process that is stuck.
class Procfs {
 public:
  explicit Procfs(std::string root) : root_(std::move(root)) {}

  std::optional<ProcessStat> stat(std::uint32_t pid) const;
  std::optional<unsigned> uid(std::uint32_t pid) const;
  std::optional<std::string> cgroup(std::uint32_t pid) const;

  /// What `ps` shows. Recent kernels leave each CPU's latest pages out of the figure in `stat`.
  std::optional<double> exact_resident_bytes(std::uint32_t pid) const;

  /// `environ` or `cmdline`, which block for as long as the process is stuck in the driver. Gives up after a second.
  std::optional<std::string> memory_of(std::uint32_t pid, std::string_view file) const;

  /// The same for many, without a thread for each.
  std::vector<std::optional<std::string>> memory_of_each(std::span<const std::uint32_t> pids,
                                                         std::string_view file) const;

  /// Whether this /proc is that of a PID namespace below the host's, in which the driver's pids may mean others.
  bool is_foreign() const;
  bool shows_our_pids() const;
  bool has_gpu_open(std::uint32_t pid) const;

 private:
  std::string path(std::uint32_t pid, std::string_view file) const;

  std::string root_;
};

}  // namespace gpumeter::owners

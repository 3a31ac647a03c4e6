#include "views/top/target.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>

#include <ctime>

#include "base/text.hpp"
#include "owners/procfs.hpp"

namespace gpumeter::views::tui {
namespace {

/// The same on x86-64 and Arm, and newer than the oldest headers that we build with.
constexpr long pidfd_send_signal = 424;

Seconds age_of(const owners::ProcessStat& stat) {
  timespec now{};
  if (clock_gettime(CLOCK_BOOTTIME, &now) != 0) return 0;
  // The start is rounded down to a tick.
  const Seconds started = static_cast<double>(stat.start_time + 1) / static_cast<double>(sysconf(_SC_CLK_TCK));
  return static_cast<double>(now.tv_sec) + (static_cast<double>(now.tv_nsec) / 1e9) - started;
}

}  // namespace

Result<Target> Target::open(const HostView& host, const Gpu& gpu, const Process& process, bool procfs_given) {
  const std::uint32_t pid = process.use.pid;
  const Snapshot& snapshot = *host.snapshot;
  const auto made_up = failure("it is simulated");
  const auto ended = failure("it has ended");
  if (snapshot.driver.simulated && !procfs_given) return made_up;
  if (host.procfs.empty()) return failure("only top on its own host can, without --agent");
  if (!process.resolved() || process.command.empty()) return failure("the driver's pid is not known in this /proc");

  Fd folder(::open(under(host.procfs, std::to_string(pid)).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct statfs where{};
  if (!folder || fstatfs(folder.get(), &where) != 0) return errno == ENOENT ? ended : failure("{}", errno_text());
  if (where.f_type != PROC_SUPER_MAGIC) return made_up;

  // It is checked after it is held. One that began before the driver listed its pid, and still has it, is that one.
  const owners::Procfs procfs(host.procfs);
  const auto stat = procfs.stat(pid);
  const Seconds listed_ago = std::max(wall_now() - snapshot.taken_at, 0.0) + gpu.sample_age.value_or(0);
  if (!stat || stat->exiting) return ended;
  if (age_of(*stat) < listed_ago || valid_utf8(stat->command) != process.command ||
      (procfs.is_foreign() && !procfs.has_gpu_open(pid)))
    return failure("another process has its pid now");
  return Target(std::move(folder));
}

Result<> Target::send(int signal) const {
  if (syscall(pidfd_send_signal, folder_.get(), signal, nullptr, 0) == 0) return {};
  if (errno == ESRCH) return failure("it has ended");
  if (errno == EINVAL) return failure("it is outside this PID namespace");
  if (errno == ENOSYS) return failure("a kernel before 5.1 cannot rule out that its pid is reused; use kill");
  return failure("{}", errno_text());
}

}  // namespace gpumeter::views::tui

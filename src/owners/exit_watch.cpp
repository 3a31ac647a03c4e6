#include "owners/exit_watch.hpp"

#include <linux/magic.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

#include <array>

#include "owners/procfs.hpp"

namespace gpumeter::owners {

ExitWatch::ExitWatch(const std::string& procfs) {
  struct statfs mount{};
  if (statfs(procfs.c_str(), &mount) != 0 || mount.f_type != PROC_SUPER_MAGIC || !Procfs(procfs).shows_our_pids())
    return;
  poller_ = Fd(epoll_create1(EPOLL_CLOEXEC));
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  most_watched_ = files.rlim_cur / 4;
}

Fd ExitWatch::watch(std::uint32_t pid, std::size_t watched) const {
  if (!poller_ || watched >= most_watched_) return {};
  constexpr long pidfd_open = 434;  // on every architecture; old headers lack it
  Fd process(static_cast<int>(syscall(pidfd_open, pid, 0)));
  epoll_event event{EPOLLIN | EPOLLONESHOT, {.u32 = pid}};
  return process && epoll_ctl(poller_.get(), EPOLL_CTL_ADD, process.get(), &event) == 0 ? std::move(process) : Fd();
}

std::vector<std::uint32_t> ExitWatch::exited() const {
  std::vector<std::uint32_t> pids;
  std::array<epoll_event, 64> events;  // NOLINT(*-member-init): the kernel fills it
  for (int count = 0; poller_ && (count = epoll_wait(poller_.get(), events.data(), events.size(), 0)) > 0;) {
    for (const epoll_event& event : std::span(events).first(static_cast<std::size_t>(count)))
      pids.push_back(std::uint32_t{event.data.u32});
  }
  return pids;
}

}  // namespace gpumeter::owners

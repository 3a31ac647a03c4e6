#include "base/fd.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <csignal>

namespace gpumeter {

bool poll_until(std::span<pollfd> fds, Seconds deadline) {
  constexpr Seconds longest_wait = 86400;
  while (true) {
    const Seconds left = std::clamp(deadline - steady_now(), 0.0, longest_wait);
    const int ready = poll(fds.data(), fds.size(), static_cast<int>(std::ceil(left * 1000)));
    if (ready >= 0 || errno != EINTR) return ready > 0;
  }
}

bool wait_readable(int fd, Seconds deadline) {
  pollfd entry{fd, POLLIN, 0};
  return poll_until({&entry, 1}, deadline);
}

void allow_all_descriptors() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 65536));
  setrlimit(RLIMIT_NOFILE, &files);
  // Once there are threads, the kernel waits some milliseconds each time that it doubles the table of descriptors.
  constexpr int usual_last = 1023;
  const Fd grows_the_table(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, usual_last));
}

Fd signal_fd(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : signals) {
    // A blocked signal is delivered even if it is ignored, which would undo nohup.
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (number != SIGHUP || action.sa_handler != SIG_IGN) sigaddset(&set, number);
  }
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  return Fd(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
}

}  // namespace gpumeter

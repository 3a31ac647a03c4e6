#include "probe/main.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "base/files.hpp"
#include "base/footprint.hpp"
#include "probe/session.hpp"

namespace gpumeter::probe {
namespace {

/// How long the threads get to leave the driver and shut it down. A stuck one is never waited for beyond that.
constexpr Seconds grace = 1;

void lower_limit(int resource, rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, most);
  setrlimit(resource, &limit);
}

void limit_resources() {
  // NVML has been seen to allocate per possible descriptor, which is tens of gigabytes where the limit is a billion.
  lower_limit(RLIMIT_NOFILE, 4096);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  // Should it run away all the same, the probe fails rather than the host. Threads' stacks count, so they are bounded
  // too.
  pthread_attr_t threads;
  pthread_attr_init(&threads);
  pthread_attr_setstacksize(&threads, 8 * mebibyte);
  pthread_setattr_default_np(&threads);
  pthread_attr_destroy(&threads);
  lower_limit(RLIMIT_DATA, 4096 * mebibyte);
#endif
  // A library that crashes again and again must not fill the disk.
  lower_limit(RLIMIT_CORE, 0);
}

void blame_crashes() {
  struct sigaction action{};
  action.sa_handler = [](int number) {
    Caller::blame_this_thread();
    static_cast<void>(raise(number));
  };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) sigaction(number, &action, nullptr);
}

/// The newest Plan that has arrived, waiting for one if need be. Nothing once the agent has gone or a signal has come.
std::optional<Plan> await_plan(Channel& channel, int signal_fd) {
  std::optional<Plan> newest;
  while (!newest) {
    std::array<pollfd, 2> watched{{{channel.fd(), POLLIN, 0}, {signal_fd, POLLIN, 0}}};
    if (!poll_until(watched, never)) continue;
    auto messages = channel.receive();
    if (!messages || watched[1].revents != 0) break;
    for (Message& message : *messages) {
      if (auto* plan = std::get_if<Plan>(&message)) newest = std::move(*plan);
    }
  }
  return newest;
}

}  // namespace

void main() {
  prctl(PR_SET_NAME, "gpumeter-probe");
  limit_resources();
  blame_crashes();
  const Fd signals = signal_fd({SIGTERM, SIGINT, SIGHUP});
  Channel channel{Fd(channel_fd)};
  const auto board = SharedBoard::open(Fd(board_fd));
  const auto plan = board ? await_plan(channel, signals.get()) : std::nullopt;
  if (!plan) std::_Exit(EXIT_FAILURE);

  // No thread runs exit handlers or joins another on the way out: any of them may be stuck in the driver.
  Alarm ending;
  Demand demand(*plan);
  std::thread([&] {
    run_session(*plan, demand, **board, channel, ending);
    std::_Exit(EXIT_SUCCESS);
  }).detach();
  std::thread([&] {
    while (const auto next = await_plan(channel, signals.get())) demand.set(*next);
    ending.stop();
  }).detach();

  constexpr Seconds first_round_over = 0.5;
  if (ending.sleep_for(first_round_over)) {
    shed_openssl();
    shed_startup_pages();
  }
  while (ending.sleep_for(3600)) continue;
  std::this_thread::sleep_for(as_duration(grace));
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace gpumeter::probe

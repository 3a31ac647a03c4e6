#include "probe/sweeper.hpp"

#include <sys/timerfd.h>

#include <algorithm>

namespace gpumeter::probe {

Sweeper::Sweeper(Session& session, std::deque<Worker>& workers)
    : session_(session), workers_(workers), timer_(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)) {
  call_for_help_at(next_deadline());
  sweeping_ = std::jthread([this] { sweep(); });
  standing_by_ = std::jthread([this] { stand_by(); });
}

Sweeper::~Sweeper() {
  alarm_.stop();
  sweeping_.join();
  call_for_help_at(steady_now());
}

Seconds Sweeper::next_deadline() const {
  constexpr Seconds longest_sweep = 0.1;
  const Seconds round = session_.pace().round;
  return session_.next_tick(round) + std::min(longest_sweep, round / 4);
}

void Sweeper::call_for_help_at(Seconds time) {
  const auto nanoseconds = as_duration(time).count();
  const itimerspec once{{}, {nanoseconds / std::nano::den, nanoseconds % std::nano::den}};
  static_cast<void>(timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &once, nullptr));
}

void Sweeper::sweep() {
  while (alarm_.sleep_until(session_.next_tick(session_.pace().round))) {
    for (Worker& worker : workers_) worker.take_round_if_due();
    session_.channel.flush();
    call_for_help_at(next_deadline());
  }
}

void Sweeper::stand_by() {
  while (!session_.ending.stopped()) {
    std::uint64_t expiries = 0;
    // NOLINTNEXTLINE(*.BlockInCriticalSection): the lock in stopped() has been released
    if (read(timer_.get(), &expiries, sizeof expiries) < 0) session_.ending.sleep_until(next_deadline());
    session_.channel.flush();
    for (Worker& worker : workers_) worker.wake();
    call_for_help_at(next_deadline());
  }
}

}  // namespace gpumeter::probe

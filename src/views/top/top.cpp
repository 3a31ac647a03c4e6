#include "views/top/top.hpp"

#include <sys/signalfd.h>

#include <csignal>

#include "views/top/frame.hpp"
#include "views/top/input.hpp"
#include "views/top/screen.hpp"

namespace gpumeter::views {
namespace {

using tui::Screen;

/// Hosts answer one by one, and are drawn a few times a second at most.
constexpr Seconds cluster_gathering = 0.1;
constexpr Seconds least_gap = 0.3;

/// So that a feed which has fallen silent is seen to be.
constexpr Seconds longest_gap = 1.5;

class Loop {
 public:
  Loop(const FeedOptions& options, Feed& feed, Screen& screen, int signals)
      : feed_(feed), screen_(screen), signals_(signals), state_(options) {}

  Result<> run() {
    while (!state_.quitting) {
      if (steady_now() >= take_at_) {
        if (auto taken = take_news(); !taken) return taken;
      }
      const bool in_front = Screen::in_foreground();
      stale_ = stale_ || !in_front;
      if (in_front) draw();
      wait(in_front);
    }
    return {};
  }

 private:
  Result<> take_news() {
    Hosts hosts = feed_.take();
    if (!state_.several() && !hosts.front().problem.empty()) return std::unexpected(hosts.front().problem);
    state_.take(std::move(hosts));
    taken_at_ = steady_now();
    take_at_ = taken_at_ + longest_gap;
    return {};
  }

  void draw() {
    if (std::exchange(stale_, false)) {
      screen_.start_afresh();
      state_.size = Screen::size();
      state_.make_rows();
    }
    screen_.draw(frame(state_));
  }

  /// Returns when there is something new to draw.
  void wait(bool reads_keys) {
    std::array<pollfd, 3> ready{
        {{signals_, POLLIN, 0}, {STDIN_FILENO, reads_keys ? short{POLLIN} : short{0}, 0}, {feed_.fd(), POLLIN, 0}}};
    auto& [signal, keys, news] = ready;
    while (poll_until(ready, take_at_)) {
      if (signal.revents != 0) return take_signals();
      // A terminal that has closed stays readable for ever.
      state_.quitting = (keys.revents & ~POLLIN) != 0;
      if (state_.quitting) return;
      if (keys.revents != 0) return press(state_, screen_.typed());
      news.fd = -1;
      const Seconds gathered = steady_now() + (state_.several() ? cluster_gathering : 0);
      take_at_ = std::min(take_at_, std::max(gathered, taken_at_ + least_gap));
    }
  }

  void take_signals() {
    signalfd_siginfo signal{};
    while (!state_.quitting && read(signals_, &signal, sizeof signal) > 0) {
      const auto number = static_cast<int>(signal.ssi_signo);
      if (number == SIGTSTP) screen_.suspend();
      state_.quitting = number != SIGTSTP && number != SIGCONT && number != SIGWINCH;
      stale_ = true;
    }
  }

  Feed& feed_;
  Screen& screen_;
  int signals_;
  tui::State state_;
  Seconds taken_at_ = 0;
  Seconds take_at_ = 0;
  bool stale_ = true;  ///< whether the terminal may have changed behind the screen's back
};

}  // namespace

Result<> top(const FeedOptions& options) {
  const Fd signals = signal_fd({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGCONT, SIGWINCH});
  // It outlives the screen, so that the terminal is back before a wedged driver is let go of.
  Result<std::unique_ptr<Feed>> feed;
  const auto screen = Screen::open();
  if (!screen) return outcome_of(screen);
  feed = Feed::open(options);
  if (!feed) return outcome_of(feed);
  return Loop(options, **feed, **screen, signals.get()).run();
}

}  // namespace gpumeter::views

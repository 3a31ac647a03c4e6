#include "report/windows.hpp"

#include <algorithm>
#include <set>

namespace gpumeter::report {
namespace {

/// A window's last scrape comes up to an interval before its end, so its time adds up only roughly.
constexpr Seconds balance_tolerance = 120;

using LastPoints = std::map<std::size_t, const Point*>;

LastPoints last_points(const Track& track, std::span<const Period> windows) {
  LastPoints last;
  for (const auto& [time, point] : track.points) {
    const auto window = std::ranges::lower_bound(windows, time, {}, &Period::to);
    if (point.held && window != windows.end()) last[static_cast<std::size_t>(window - windows.begin())] = &point;
  }
  return last;
}

class Audit {
 public:
  explicit Audit(std::span<const Period> windows) : windows_(windows) {}

  void add(const Account& account, const Tracks& tracks) {
    std::map<std::size_t, Seconds> rises;
    for (const auto& [target, track] : tracks) {
      const LastPoints last = last_points(track, windows_);
      for (const auto& [index, point] : last) {
        const auto before = last.find(index - 1);
        rises[index] =
            std::max(rises[index], before != last.end() ? follow(*before->second, *point, index) : *point->held);
        const bool target_changed = account.is_permanent() && (before == last.end() || !last.contains(index + 1));
        if (target_changed || (account.has_name() && !point->started_at)) doubtful_.insert(index);
      }
    }
    for (const auto& [index, rise] : rises) held_[index] += rise;
  }

  std::vector<std::size_t> finish() {
    for (const auto& [index, held] : held_) {
      if (std::abs(held - windows_[index].length()) > balance_tolerance) doubtful_.insert(index);
    }
    doubtful_.erase(0);
    doubtful_.erase(windows_.size() - 1);
    return {doubtful_.begin(), doubtful_.end()};
  }

 private:
  /// Returns the rise in held time.
  Seconds follow(const Point& before, const Point& after, std::size_t index) {
    const bool restarted =
        before.started_at && after.started_at && !is_same_start(*before.started_at, *after.started_at);
    const bool reset = restarted || has_fallen(before, after);
    if (reset || before.busy.has_value() != after.busy.has_value()) doubtful_.insert(index);
    // So near the border, it matters just when the former life was last seen.
    if (restarted && *after.started_at < windows_[index].from + longest_scrape_interval) doubtful_.insert(index - 1);
    return reset ? *after.held : *after.held - *before.held;
  }

  std::span<const Period> windows_;
  std::map<std::size_t, Seconds> held_;
  std::set<std::size_t> doubtful_;
};

}  // namespace

std::vector<Period> windows_of(Period period) {
  constexpr Seconds margin = longest_scrape_interval;
  constexpr Seconds shortest = 2 * margin;
  const Period inner{period.from + margin, period.to - margin};
  if (inner.length() < shortest) return {{period.from - margin, period.to + margin}};
  std::vector<Period> windows{{period.from - margin, inner.from}};
  while (windows.back().to < inner.to) {
    const Seconds from = windows.back().to;
    const Seconds to = (std::floor((from + shortest) / window_length) + 1) * window_length;
    windows.push_back({from, to + shortest < inner.to ? to : inner.to});
  }
  windows.push_back({inner.to, period.to + margin});
  return windows;
}

std::vector<std::size_t> doubtful_windows(const History& history, std::span<const Period> windows) {
  Audit audit(windows);
  for (const auto& [account, tracks] : history) audit.add(account, tracks);
  return audit.finish();
}

}  // namespace gpumeter::report

#include "report/lives.hpp"

#include <algorithm>

namespace gpumeter::report {
namespace {

constexpr Seconds instant = 0.001;

/// The latest time at which these counters can have been 0, since neither outruns the clock.
Seconds latest_start(Seconds time, const Point& point) {
  return time - std::max({*point.held, point.busy.value_or(0), instant});
}

/// A store that merges a pair of replicas can let a counter slip back. Taken for a reset, that would count it twice.
bool can_be_new(const Point& point, Seconds elapsed) {
  constexpr double most_watts = 5000;
  const Seconds age = elapsed + longest_scrape_interval;
  return *point.held <= age && point.busy.value_or(0) <= age && point.joules.value_or(0) <= age * most_watts;
}

std::optional<Seconds> scrape_before(const Track& scrapes, Seconds time) {
  const auto next = scrapes.points.lower_bound(time);
  return next == scrapes.points.begin() ? std::nullopt : std::optional(std::prev(next)->first);
}

/// At a target's first scrape. An agent that has just started has handed out no more time than it has run. What an
/// older one has counted could be from any time, and is left out.
std::optional<Seconds> start_of_agent(const History& history, Seconds time) {
  Seconds handed_out = 0;
  for (const auto& [account, tracks] : history) {
    Seconds held = 0;
    for (const auto& [target, track] : tracks) {
      if (const auto found = track.points.find(time); found != track.points.end())
        held = std::max(held, found->second.held.value_or(0));
    }
    handed_out += held;
  }
  return handed_out <= 2 * longest_scrape_interval ? std::optional(time - std::max(handed_out, instant)) : std::nullopt;
}

/// Without a start time, a life ends where a counter falls, or where the account misses one of its target's scrapes.
void add_inferred(const History& history, const Account& account, const Tracks::value_type& entry,
                  std::vector<Life>& lives) {
  const auto& [target, track] = entry;
  const Tracks& all = scrapes_of(history);
  const auto own = all.find(target);
  const Track* scrapes = own != all.end() ? &own->second : all.empty() ? nullptr : &all.begin()->second;
  const bool may_lapse = own != all.end() && !account.is_permanent();
  std::optional<Life::Sighting> last;
  for (const auto& [time, point] : track.points) {
    if (!point.held) continue;
    const auto before = scrapes != nullptr ? scrape_before(*scrapes, time) : std::nullopt;
    const bool ended = last && ((may_lapse && before > last->time) || has_fallen(*last->point, point));
    if (!last || (ended && can_be_new(point, time - last->time))) {
      const bool from_zero = before && can_be_new(point, time - *before);
      lives.push_back({from_zero ? before : start_of_agent(history, time)});
    }
    last = {time, &point, &track};
    lives.back().sightings.push_back(*last);
  }
}

}  // namespace

std::vector<Life> lives_of(const History& history, const Account& account) {
  std::vector<Life> lives;
  std::vector<Life::Sighting> dated;
  for (const auto& entry : history.at(account)) {
    const std::size_t known = dated.size();
    for (const auto& [time, point] : entry.second.points) {
      if (point.held && point.started_at) dated.push_back({time, &point, &entry.second});
    }
    if (dated.size() == known) add_inferred(history, account, entry, lives);
  }

  const auto start_of = [](const Life::Sighting& sighting) { return *sighting.point->started_at; };
  std::ranges::stable_sort(dated, {}, start_of);
  for (auto first = dated.begin(); first != dated.end();) {
    const auto end = std::find_if_not(
        first, dated.end(), [&](const Life::Sighting& one) { return is_same_start(start_of(one), start_of(*first)); });
    Life& life = lives.emplace_back(Life{.sightings = {first, end}});
    std::ranges::stable_sort(life.sightings, {}, &Life::Sighting::time);
    // The node's clock may be ahead of the store's.
    const Life::Sighting& earliest = life.sightings.front();
    life.began = std::min(start_of(earliest), latest_start(earliest.time, *earliest.point));
    first = end;
  }
  std::ranges::stable_sort(lives, {}, [](const Life& life) { return life.sightings.front().time; });
  return lives;
}

bool Life::overlaps(const Sighting& last_of_another) const {
  const Sighting& first = sightings.front();
  return first.track != last_of_another.track && latest_start(first.time, *first.point) < last_of_another.time;
}

}  // namespace gpumeter::report

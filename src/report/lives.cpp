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

Seconds first_seen(const Life& life) { return life.sightings.front().time; }

/// Two targets show the same agent if the first values of one fit between those of the other.
bool fits_into(const Life& later, const Life& earlier) {
  const Life::Sighting& first = later.sightings.front();
  const auto [same, after] = std::ranges::equal_range(earlier.sightings, first.time, {}, &Life::Sighting::time);
  if (same == earlier.sightings.end()) return false;
  return (same == earlier.sightings.begin() || !has_fallen(*std::prev(same)->point, *first.point)) &&
         (after == earlier.sightings.end() || !has_fallen(*first.point, *after->point));
}

std::vector<Life> merged(std::vector<Life> lives) {
  std::ranges::stable_sort(lives, {}, first_seen);
  std::vector<Life> distinct;
  for (Life& life : lives) {
    if (distinct.empty() || !fits_into(life, distinct.back())) {
      distinct.push_back(std::move(life));
      continue;
    }
    std::vector<Life::Sighting>& all = distinct.back().sightings;
    const auto added = all.insert(all.end(), life.sightings.begin(), life.sightings.end());
    std::ranges::inplace_merge(all, added, {}, &Life::Sighting::time);
  }
  return distinct;
}

/// The node's clock says when, but may be wrong: it was after the last scrape without it, and in time for its values.
Seconds start_before(const Life::Sighting& first, const History& history) {
  Seconds start = *first.point->started_at;
  for (const auto& [target, scrapes] : scrapes_of(history))
    start = std::max(start, scrape_before(scrapes, first.time).value_or(start));
  return std::min(start, latest_start(first.time, *first.point));
}

/// Sightings with the same start time are of one life, whichever target they come from.
void add_dated(std::vector<Life::Sighting> sightings, const History& history, std::vector<Life>& lives) {
  const auto start_of = [](const Life::Sighting& sighting) { return *sighting.point->started_at; };
  std::ranges::stable_sort(sightings, {}, start_of);
  for (auto first = sightings.begin(); first != sightings.end();) {
    const auto end = std::find_if_not(first, sightings.end(), [&](const Life::Sighting& one) {
      return is_same_start(start_of(one), start_of(*first));
    });
    Life& life = lives.emplace_back(Life{.sightings = {std::exchange(first, end), end}});
    std::ranges::stable_sort(life.sightings, {}, &Life::Sighting::time);
    life.began = start_before(life.sightings.front(), history);
  }
}

}  // namespace

std::vector<Life> lives_of(const History& history, const Account& account) {
  std::vector<Life> inferred;
  std::vector<Life::Sighting> dated;
  for (const auto& entry : history.at(account)) {
    const std::size_t known = dated.size();
    for (const auto& [time, point] : entry.second.points) {
      if (point.held && point.started_at) dated.push_back({time, &point, &entry.second});
    }
    if (dated.size() == known) add_inferred(history, account, entry, inferred);
  }
  std::vector<Life> lives = merged(std::move(inferred));
  add_dated(std::move(dated), history, lives);
  std::ranges::stable_sort(lives, {}, first_seen);
  return lives;
}

bool Life::overlaps(const Sighting& last_of_another) const {
  const Sighting& first = sightings.front();
  return first.track != last_of_another.track && latest_start(first.time, *first.point) < last_of_another.time;
}

}  // namespace gpumeter::report

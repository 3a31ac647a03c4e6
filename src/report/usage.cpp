#include "report/usage.hpp"

#include <algorithm>

#include "report/lives.hpp"

namespace gpumeter::report {
namespace {

/// Its highest value so far, where that is known.
class Counter {
 public:
  explicit Counter(bool at_zero) : highest_(at_zero ? std::optional(0.0) : std::nullopt) {}

  std::optional<double> rise_to(std::optional<double> value) {
    if (!value) return std::nullopt;
    const double before = highest_.value_or(*value);
    highest_ = std::max(before, *value);
    return *highest_ - before;
  }

  void forget() { highest_.reset(); }

 private:
  std::optional<double> highest_;
};

struct Step {
  Period period;
  Amounts amounts;
};

std::vector<Step> steps_of(const Life& life, Seconds report_from) {
  const Life::Sighting& first = life.sightings.front();
  Counter held(life.began.has_value());
  Counter busy = held;
  Counter joules = held;
  // A counter that is absent as the period starts may come back with what it had counted before.
  if (first.time <= report_from && !first.point->busy) busy.forget();
  if (first.time <= report_from && !first.point->joules) joules.forget();

  std::vector<Step> steps;
  Seconds before = life.began.value_or(first.time);
  bool was_measured = true;
  for (const auto& [time, point, track] : life.sightings) {
    Amounts rise{*held.rise_to(point->held), busy.rise_to(point->busy), joules.rise_to(point->joules)};
    if (was_measured && rise.busy) {
      rise.measured_held = rise.held;
      rise.measured_busy = *rise.busy;
    }
    if (rise.joules) rise.metered_held = rise.held;
    was_measured = rise.busy.has_value();
    if (time > before) {
      steps.push_back({{before, time}, rise});
    } else if (!steps.empty()) {
      steps.back().amounts.add(rise);
    }
    before = time;
  }
  return steps;
}

/// Details can come late, and an allocation has none before its first process.
OwnerDetails details_of(const Life& life) {
  const auto last = std::find_if(life.sightings.rbegin(), life.sightings.rend(),
                                 [](const Life::Sighting& one) { return one.point->details != nullptr; });
  return last != life.sightings.rend() ? *last->point->details : OwnerDetails{};
}

/// An agent hands out every second of a GPU's time to some account, so any shortfall is data that was lost.
class Coverage {
 public:
  void add(Period period, Seconds held) {
    if (held <= 0) return;
    held_ += held;
    changes_.emplace_back(period.from, held / period.length());
    changes_.emplace_back(period.to, -held / period.length());
  }

  Seconds held() const { return held_; }

  Period longest_gap(Period whole) {
    constexpr double least_whole_rate = 0.9;
    changes_.emplace_back(whole.to, 0);
    std::ranges::sort(changes_);
    Period gap{whole.from, whole.from};
    Period longest = whole;
    Seconds lost = 0;
    Seconds most_lost = 0;
    double rate = 0;
    for (const auto& [time, change] : changes_) {
      if (time > gap.to) {
        lost = rate < least_whole_rate ? lost + ((time - gap.to) * (1 - rate)) : 0;
        gap = {rate < least_whole_rate ? gap.from : time, time};
        if (lost > most_lost) std::tie(most_lost, longest) = std::pair{lost, gap};
      }
      rate += change;
    }
    return longest;
  }

 private:
  Seconds held_ = 0;
  std::vector<std::pair<Seconds, double>> changes_;  // of the rate at which time is handed out
};

bool is_scraped_twice(const History& history, Period period) {
  std::vector<Period> spells;
  for (const auto& [target, track] : scrapes_of(history)) {
    const auto first = track.points.lower_bound(period.from);
    const auto end = track.points.upper_bound(period.to);
    if (first != end) spells.push_back({first->first, std::prev(end)->first});
  }
  std::ranges::sort(spells, {}, &Period::from);
  return std::ranges::adjacent_find(spells, [](Period a, Period b) { return b.from < a.to; }) != spells.end();
}

class Reckoner {
 public:
  explicit Reckoner(Period period) : period_(period) {}

  void add(const Account& account, const std::vector<Life>& lives) {
    std::optional<Life::Sighting> counted_to;
    for (const Life& life : lives) {
      const bool repeats = counted_to && life.overlaps(*counted_to);
      const Seconds from = repeats ? std::max(period_.from, counted_to->time) : period_.from;
      const Life::Sighting& last = life.sightings.back();
      charge(account, life, from);
      if (!counted_to || last.time > counted_to->time) counted_to = last;
      usage_.seen = usage_.seen || life.sightings.front().time <= period_.to;
      if (last.time > last_scrape_) std::tie(last_scrape_, usage_.node) = std::pair{last.time, last.track->node};
    }
  }

  Usage finish(Seconds now) && {
    // What is yet to be scraped is no gap.
    constexpr Seconds usual_delay = 120;
    const Period due{period_.from, now - last_scrape_ <= usual_delay ? std::min(period_.to, last_scrape_) : period_.to};
    usage_.seen = usage_.seen || !usage_.charges.empty();
    usage_.missing = std::max(due.length() - coverage_.held(), 0.0);
    usage_.longest_gap = coverage_.longest_gap(due);
    return std::move(usage_);
  }

 private:
  void charge(const Account& account, const Life& life, Seconds from) {
    Amounts sum;
    for (const auto& [whole, amounts] : steps_of(life, period_.from)) {
      const Period part{std::max(whole.from, from), std::min(whole.to, period_.to)};
      if (part.length() <= 0) continue;
      const double fraction = part.length() / whole.length();
      sum.add(amounts, fraction);
      coverage_.add(part, amounts.held * fraction);
      const bool crosses_end = (from == period_.from && whole.from < from) || whole.to > period_.to;
      if (crosses_end && whole.length() > longest_scrape_interval) usage_.estimated += amounts.held * fraction;
    }
    if (sum.held > 0 || sum.busy > 0 || sum.joules > 0)
      usage_.charges.push_back({{account.owner, details_of(life)}, life.sightings.front().track->node, sum});
  }

  Period period_;
  Usage usage_;
  Coverage coverage_;
  Seconds last_scrape_ = 0;
};

}  // namespace

void Amounts::add(const Amounts& more, double fraction) {
  held += more.held * fraction;
  if (more.busy) add_if_known(busy, *more.busy * fraction);
  if (more.joules) add_if_known(joules, *more.joules * fraction);
  measured_held += more.measured_held * fraction;
  measured_busy += more.measured_busy * fraction;
  metered_held += more.metered_held * fraction;
}

Usage usage_of(const History& history, Period period, Seconds now) {
  Reckoner reckoner(period);
  for (const auto& [account, tracks] : history) reckoner.add(account, lives_of(history, account));
  Usage usage = std::move(reckoner).finish(now);
  usage.repeated = is_scraped_twice(history, period);
  return usage;
}

}  // namespace gpumeter::report

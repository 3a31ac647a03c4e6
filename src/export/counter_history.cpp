#include "export/counter_history.hpp"

#include <boost/container_hash/hash.hpp>

namespace gpumeter {
namespace {

/// A series is absent while its GPU is down or its use cannot be measured, and may then go on where it was.
constexpr Seconds memory = 600;

/// When one GPU vanishes the others are numbered anew, and their counters go on.
std::string_view without_index(std::string_view labels) {
  const std::size_t uuid = labels.starts_with(",gpu=") ? labels.find(",uuid=") : std::string_view::npos;
  return uuid == std::string_view::npos ? labels : labels.substr(uuid);
}

}  // namespace

void CounterHistory::begin(Seconds now) {
  std::erase_if(counters_, [&](const auto& entry) {
    const Counter& counter = entry.second;
    const Seconds absent_for = std::abs(now_ - counter.seen_at);
    if (counter.given.kind == Start::Kind::on_appearing) return absent_for > 0;
    if (absent_for > memory) forgotten_until_ = std::max(forgotten_until_, counter.seen_at);
    return absent_for > memory;
  });
  before_ = now_ > 0 ? now_ : now;
  now_ = now;
}

CounterHistory::Counter CounterHistory::first_sight(double value, Start start) const {
  if (start.kind == Start::Kind::unknown) return {.start = now_};
  if (start.kind == Start::Kind::on_appearing) return {.start = before_, .unsent = value};
  // One that is old enough to have been forgotten must not be counted twice.
  const bool may_be_old = start.time <= forgotten_until_ && forgotten_until_ < now_;
  return {.start = start.time, .unsent = may_be_old ? 0 : value};
}

CounterHistory::Counter& CounterHistory::observe(std::string_view name, LabelSets labels, double value, Start start) {
  const std::hash<std::string_view> hash;
  std::size_t key = hash(name);
  for (const std::string_view some : labels) boost::hash_combine(key, hash(without_index(some)));
  const auto [place, is_new] = counters_.try_emplace(key);
  Counter& counter = place->second;
  const bool has_own_start = start.kind >= Start::Kind::known;
  if (is_new) {
    counter = first_sight(value, start);
  } else if (value < counter.value || start.time != counter.given.time) {
    counter.start = has_own_start ? start.time : counter.seen_at;
    counter.unsent += value;
  } else {
    counter.unsent += value - counter.value;
  }
  counter.start = std::min(counter.start, now_);  // the clock may have been set back
  counter.value = value;
  counter.seen_at = now_;
  counter.given = start;
  return counter;
}

}  // namespace gpumeter

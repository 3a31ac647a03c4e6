#pragma once

// What a store holds of one GPU's ledger.

#include <cmath>
#include <map>

#include "model/owner.hpp"

namespace gpumeter::report {

/// An account's counters in one scrape.
struct Point {
  std::optional<Seconds> held{};
  std::optional<Seconds> busy{};
  std::optional<double> joules{};
  std::optional<Seconds> started_at{};  ///< by the node's clock; only accounts with a name have it
  std::shared_ptr<const OwnerDetails> details{};
};

/// An account as one scrape target shows it.
struct Track {
  std::string node{};
  std::map<Seconds, Point> points{};  ///< by the store's clock
};

struct Account {
  OwnerName owner{};
  std::string gpu_instance{};

  bool has_name() const { return owner.kind < OwnerKind::unattributed; }

  /// These last as long as the agent does. Any other ends five minutes after its last use, and may start again.
  bool is_permanent() const { return !has_name() && owner.kind != OwnerKind::other && gpu_instance.empty(); }

  auto operator<=>(const Account&) const = default;
};

/// By a text that tells targets apart. The accounts without a name have the same one for the same target.
using Tracks = std::map<std::string, Track>;

using History = std::map<Account, Tracks>;

/// The account that is in every scrape, and so says when there were any.
inline const Tracks& scrapes_of(const History& history) {
  static const Tracks none;
  const auto idle = history.find({{OwnerKind::idle}});
  return idle != history.end() ? idle->second : none;
}

/// No scrape interval is longer, since Prometheus would call the series stale.
constexpr Seconds longest_scrape_interval = 300;

/// A store may round a start time.
inline bool is_same_start(Seconds a, Seconds b) { return std::abs(a - b) < 0.05; }

/// Likewise it may round a counter.
inline bool has_fallen(const Point& before, const Point& after) {
  const auto fell = [&](auto Point::* counter) {
    return before.*counter && after.*counter && *(after.*counter) < *(before.*counter) * (1 - 1e-9);
  };
  return fell(&Point::held) || fell(&Point::busy) || fell(&Point::joules);
}

}  // namespace gpumeter::report

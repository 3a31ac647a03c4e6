#pragma once

#include <map>

#include "ledger/division.hpp"

namespace gpumeter {

/// The accounts of all GPUs together stay under this cap. A workload that finds no room is added to `other`.
struct AccountBudget {
  std::size_t cap = 0;
  std::size_t used = 0;
};

/// The accounts of one GPU. It does no I/O and reads no clock.
class Ledger {
 public:
  struct Time {
    Seconds steady;
    Seconds wall;
  };

  /// An account stays this long after its workload ends, so that its last increase is scraped.
  static constexpr Seconds linger = 300;

  explicit Ledger(AccountBudget& budget) : budget_(budget) {}
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;
  ~Ledger();

  /// With nothing watched and no increases, it only brings the gauges up to date.
  void book(const Observation& observation, Seconds watched, const Increases& increases, Time now);

  /// Moves what has been held back for a pending owner to its name.
  void settle(const Owner& pending, const OwnerPtr& named, Time now);

  void expire(Seconds steady_now);

  /// Every account that has a name. A GPU that is not `up` has counters only.
  std::vector<Workload> workloads(bool up) const;

 private:
  struct Account {
    Workload workload;
    Seconds seen_at = 0;
    std::uint64_t booking = 0;  // the last in which it had a portion
    bool measured = false;
    Seconds busy = 0;
    double joules = 0;
    Seconds idle = 0;
    Seconds idle_known_at = 0;
  };

  /// The name is that of the account's own owner, which lives as long as the account does.
  struct Key {
    std::optional<unsigned> gpu_instance;
    mutable const OwnerName* name;

    bool operator<(const Key& other) const;
  };
  using Accounts = std::map<Key, Account>;

  Accounts::iterator account_for(const OwnerPtr& owner, std::optional<unsigned> gpu_instance, Time now);
  Accounts::iterator close(Accounts::iterator account);
  void add(const Portion& portion, Seconds watched, Time now);

  AccountBudget& budget_;
  Accounts accounts_;
  std::uint64_t booking_ = 0;
  bool has_energy_ = false;
  bool has_busy_ = false;
};

}  // namespace gpumeter

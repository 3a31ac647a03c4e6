#include "ledger/ledger.hpp"

#include <algorithm>

namespace gpumeter {
namespace {

bool has_no_name(const Owner& owner) {
  const OwnerKind kind = owner.name.kind;
  return kind == OwnerKind::unattributed || kind == OwnerKind::idle || kind == OwnerKind::other;
}

/// These two exist from the start on every GPU, so that increase() sees all that they get.
bool is_permanent(const Workload& workload) {
  return !workload.gpu_instance && has_no_name(*workload.owner) && workload.owner->name.kind != OwnerKind::other;
}

}  // namespace

bool Ledger::Key::operator<(const Key& other) const {
  if (name != other.name) {
    if (const auto order = *name <=> *other.name; std::is_neq(order)) return std::is_lt(order);
  }
  return gpu_instance < other.gpu_instance;
}

Ledger::~Ledger() {
  for (auto account = accounts_.begin(); account != accounts_.end();) account = close(account);
}

Ledger::Accounts::iterator Ledger::account_for(const OwnerPtr& owner, std::optional<unsigned> gpu_instance, Time now) {
  const Key key{gpu_instance, &owner->name};
  auto place = accounts_.lower_bound(key);
  if (place != accounts_.end() && !(key < place->first)) {
    // The kubelet knows a pod by name alone, so an owner without details does not displace one with them.
    if (place->second.workload.owner != owner && owner->details != OwnerDetails{}) {
      place->second.workload.owner = owner;
      place->first.name = &owner->name;
    }
    return place;
  }
  if (!has_no_name(*owner)) {
    if (budget_.used >= budget_.cap) return account_for(nameless(OwnerKind::other), gpu_instance, now);
    ++budget_.used;
  }
  return accounts_.emplace_hint(place, key, Account{{owner, gpu_instance, now.wall}, now.steady});
}

Ledger::Accounts::iterator Ledger::close(Accounts::iterator account) {
  if (!has_no_name(*account->second.workload.owner)) --budget_.used;
  return accounts_.erase(account);
}

void Ledger::book(const Observation& observation, Seconds watched, const Increases& increases, Time now) {
  ++booking_;
  has_energy_ = has_energy_ || observation.sample.readings.get(Reading::energy);
  has_busy_ = has_busy_ || observation.sample.readings.get(Reading::busy) || !increases.slice_busy.empty();
  if (booking_ == 1) {
    for (const OwnerKind kind : {OwnerKind::idle, OwnerKind::unattributed})
      account_for(nameless(kind), std::nullopt, now);
  }
  for (const Portion& portion : divide(observation, watched, increases)) add(portion, watched, now);
}

void Ledger::add(const Portion& portion, Seconds watched, Time now) {
  // Counters are 0 at the start of the first interval that they cover.
  Account& account = account_for(portion.owner, portion.gpu_instance, {now.steady, now.wall - watched})->second;
  Workload& workload = account.workload;
  workload.held += portion.held;
  account.busy += portion.busy;
  account.joules += portion.joules;
  account.seen_at = now.steady;

  const bool first_portion = std::exchange(account.booking, booking_) != booking_;
  if (has_no_name(*workload.owner)) {
    if (first_portion) workload.now = {};
    add_if_known(workload.now.memory, portion.now.memory);
    add_if_known(workload.now.utilization, portion.now.utilization);
    account.measured = has_busy_ && workload.owner->name.kind != OwnerKind::idle;
    return;
  }
  workload.now = portion.now;
  account.measured = portion.measured;
  // One failed reading must not restart an alert on idleness. A long time unseen does.
  constexpr Seconds longest_blind_spell = 60;
  if (portion.active || now.steady - account.idle_known_at > longest_blind_spell) account.idle = 0;
  if (!portion.may_idle) return;
  if (!portion.active) account.idle += watched;
  account.idle_known_at = now.steady;
  workload.now.idle = account.idle;
}

void Ledger::settle(const Owner& pending, const OwnerPtr& named, Time now) {
  // The key with no instance sorts first, and those of the same name follow it.
  auto place = accounts_.lower_bound({std::nullopt, &pending.name});
  while (place != accounts_.end() && *place->first.name == pending.name) {
    const Account held_back = place->second;
    close(place);
    Account& account =
        account_for(named, held_back.workload.gpu_instance, {now.steady, held_back.workload.started_at})->second;
    account.workload.held += held_back.workload.held;
    account.busy += held_back.busy;
    account.joules += held_back.joules;
    account.seen_at = now.steady;
    if (account.booking == 0) {
      account.measured = held_back.measured;
      account.idle = held_back.idle;
      account.idle_known_at = held_back.idle_known_at;
    } else if (held_back.busy > 0) {
      account.idle = std::min(account.idle, held_back.idle);
    }
    place = accounts_.lower_bound({std::nullopt, &pending.name});
  }
}

void Ledger::expire(Seconds steady_now) {
  for (auto place = accounts_.begin(); place != accounts_.end();) {
    const Account& account = place->second;
    const bool over = steady_now - account.seen_at > linger && !is_permanent(account.workload);
    place = over ? close(place) : std::next(place);
  }
}

std::vector<Workload> Ledger::workloads(bool up) const {
  std::vector<Workload> list;
  list.reserve(accounts_.size());
  for (const auto& [key, account] : accounts_) {
    const OwnerKind kind = key.name->kind;
    if (kind == OwnerKind::pending) continue;
    Workload& workload = list.emplace_back(account.workload);
    const bool present = up && account.booking == booking_;
    if (!present) workload.now = {};
    const bool counts_busy =
        kind == OwnerKind::unattributed ? has_busy_ : account.measured || (!present && account.busy > 0);
    if (counts_busy) workload.busy = account.busy;
    if (has_energy_) workload.joules = account.joules;
  }
  return list;
}

}  // namespace gpumeter

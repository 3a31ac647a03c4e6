#include "health/xid_book.hpp"

#include <cmath>

namespace gpumeter::health {
namespace {

constexpr int from_log = 1;
constexpr int from_event = -1;

/// How far apart the two sources may tell of one XID.
constexpr Seconds match_window = 10;
constexpr Seconds burst_gap = 0.1;

constexpr Seconds charge_lasts = 3600;
constexpr std::size_t most_charges = 64;

}  // namespace

bool XidBook::count(Entry& entry, int source, Time now) {
  if (now.steady - entry.seen_at > match_window) entry.unmatched = 0;
  const bool is_new = entry.unmatched * source >= 0;
  entry.unmatched += source;
  if (!is_new) return false;
  entry.seen_at = now.steady;
  ++entry.totals.count;
  entry.totals.last_seen = now.wall;
  entry.totals.since_reset = true;
  return true;
}

bool XidBook::take(const XidEvent& event, Time now) { return count(entries_[event.code], from_event, now); }

/// One fault logs a line for each SM or channel that it hit, but never the same line twice. A GPU falls off the bus
/// once, however many ways that is said.
bool XidBook::continues(const Burst& burst, const KernelXid& line) {
  const Seconds gap = std::abs(line.logged_at - burst.last_logged_at);
  if (line.implied || burst.first.implied) return gap <= match_window;
  const bool same_process = line.pid == 0 || burst.pid == 0 || line.pid == burst.pid;
  return gap <= burst_gap && same_process && line.gpu_instance == burst.first.gpu_instance &&
         line.detail != burst.first.detail;
}

bool XidBook::take(const KernelXid& line, const OwnerPtr& owner, Time now) {
  Entry& entry = entries_[line.code];
  const bool goes_on = entry.burst && continues(*entry.burst, line);
  Burst& burst = goes_on ? *entry.burst : entry.burst.emplace(Burst{line, 0, 0});
  burst.last_logged_at = line.logged_at;
  if (line.pid != 0 && std::exchange(burst.pid, line.pid) == 0)
    charge({line.code, owner, line.gpu_instance, line.pid, line.command, now.wall, 1});
  entry.totals.fatal = entry.totals.fatal || line.fatal();
  return !goes_on && count(entry, from_log, now);
}

void XidBook::charge(WorkloadXid more) {
  const auto same = std::ranges::find_if(charges_, [&](const WorkloadXid& one) {
    return one.code == more.code && one.gpu_instance == more.gpu_instance && one.owner->name == more.owner->name;
  });
  if (same != charges_.end()) more.count += same->count;
  if (same != charges_.end() || charges_.size() >= most_charges)
    charges_.erase(same != charges_.end() ? same : charges_.begin());
  charges_.push_back(std::move(more));
}

void XidBook::recall(unsigned code, Seconds last_seen, bool fatal) {
  XidCount& totals = entries_[code].totals;
  totals = {totals.count, totals.last_seen.value_or(last_seen), true, totals.fatal || fatal};
}

void XidBook::note_reset(Seconds before) {
  for (auto& [code, entry] : entries_) {
    if (entry.seen_at > before) continue;
    entry.totals.since_reset = entry.totals.fatal = false;
    entry.unmatched = 0;
    entry.burst.reset();
  }
}

void XidBook::settle(const Owner& pending, const OwnerPtr& named) {
  for (WorkloadXid& one : std::exchange(charges_, {})) {
    if (one.owner->name == pending.name) one.owner = named;
    charge(std::move(one));
  }
}

void XidBook::present(Gpu& gpu, Seconds wall_now) {
  for (const auto& [code, entry] : entries_) gpu.xids.emplace_hint(gpu.xids.end(), code, entry.totals);
  std::erase_if(charges_, [&](const WorkloadXid& one) { return wall_now - one.last_seen > charge_lasts; });
  std::ranges::copy_if(charges_, std::back_inserter(gpu.workload_xids),
                       [](const WorkloadXid& one) { return one.owner->name.kind != OwnerKind::pending; });
}

}  // namespace gpumeter::health

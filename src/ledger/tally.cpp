#include "ledger/tally.hpp"

#include <algorithm>
#include <utility>

namespace gpumeter {

void WindowCount::add(Seconds now, Seconds window) {
  constexpr double most_steps = 1024;
  std::erase_if(steps_, [&](const Step& step) { return now - step.began > window; });
  if (steps_.empty() || now - steps_.back().began > window / most_steps) steps_.push_back({now, 0});
  ++steps_.back().count;
}

std::uint64_t WindowCount::count(Seconds now, Seconds window) const {
  std::uint64_t sum = 0;
  for (const Step& step : steps_) sum += now - step.began <= window ? step.count : 0;
  return sum;
}

void Tally::take(const XidEvent& event, Seconds now, const Needs& needs) {
  auto known = std::ranges::find_if(xids_, [&](const Xid& xid) {
    return xid.totals.code == event.code && xid.totals.gpu_instance == event.gpu_instance;
  });
  if (known == xids_.end()) known = xids_.insert(xids_.end(), {{event.code, event.gpu_instance}});
  ++known->totals.count;
  ++known->totals.since_reset;
  known->seen_at = now;
  known->window.add(now, needs.xid_window);
  std::rotate(known, std::next(known), xids_.end());
}

void Tally::take(const GpuSample& sample, Seconds interval, const Needs& needs) {
  // There are also samples after events, between long intervals, and while someone watches.
  if (sample.state != GpuState::up || sample.taken_at < next_sample_at_) return;
  next_sample_at_ = std::max(next_sample_at_, sample.taken_at - (interval / 2)) + interval;

  // A slice's id is used again after a re-slice.
  std::erase_if(xids_, [&](const Xid& xid) {
    const auto instance = xid.totals.gpu_instance;
    return instance && sample.sliced() && sample.all_slices_known &&
           !std::ranges::contains(sample.slices, *instance, &Slice::gpu_instance);
  });
  count_throttling(sample, needs.throttle_window);
  Reading last = Reading::end;
  for (const Readings::Entry& entry : sample.readings.entries()) {
    if (entry.present() || entry.absence == Absence::pending) continue;
    if (std::exchange(last, entry.slot.reading) != entry.slot.reading) ++failed_reads_[last];
  }
}

void Tally::note_reset(Seconds before) {
  for (Xid& xid : xids_) xid.totals.since_reset = xid.seen_at > before ? xid.totals.since_reset : 0;
}

void Tally::count_throttling(const GpuSample& sample, Seconds window) {
  bool any_known = false;
  for (const Readings::Entry& entry : sample.readings.parts(Reading::throttled)) {
    any_known = any_known || entry.present();
    if (!entry.present() || (entry.value == 0 && !reasons_.contains(entry.slot.part))) continue;
    Reason& reason = reasons_[entry.slot.part];
    const bool was_active = std::exchange(reason.active, entry.value != 0);
    if (reason.active) reason.window.add(sample.taken_at, window);
    if (reason.active && !was_active && has_seen_reasons_) ++reason.onsets;
  }
  has_seen_reasons_ = has_seen_reasons_ || any_known;
}

Tallies Tally::at(Seconds now, const Needs& needs) const {
  Tallies tallies{.failed_reads = failed_reads_};
  for (const Xid& xid : xids_) {
    tallies.xids.push_back(xid.totals);
    tallies.xids.back().in_window = xid.window.count(now, needs.xid_window);
  }
  for (const auto& [part, reason] : reasons_) {
    tallies.throttling[part] = {reason.window.count(now, needs.throttle_window), reason.onsets};
  }
  return tallies;
}

}  // namespace gpumeter

#include "ledger/meters.hpp"

#include <algorithm>
#include <utility>

#include "model/owner.hpp"

namespace gpumeter {

double Rise::within(Seconds watched) const {
  constexpr Seconds rounding = 1e-6;
  if (watched <= 0) return 0;
  return over <= watched + rounding ? amount : amount * watched / over;
}

Rise Meter::advance(double raw, Seconds now, double fastest_rise) {
  // The driver updates its counters in steps, so a reading can hold a little more than the time since the last.
  constexpr Seconds slack = 2;
  const auto could_accrue = [&](double amount, Seconds since) {
    return amount >= 0 && amount <= fastest_rise * (now - since + slack);
  };
  double increase = 0;
  if (could_accrue(raw - accepted_.raw, accepted_.since)) {
    increase = raw - accepted_.raw;
  } else if (doubted_ && could_accrue(raw - doubted_->raw, doubted_->since)) {
    increase = raw < accepted_.raw && could_accrue(raw, accepted_.since) ? raw : raw - doubted_->raw;
    has_jumped_ = true;
  } else {
    doubted_ = {raw, now};
    return {};
  }
  doubted_.reset();
  if (raw != accepted_.raw) accepted_ = {raw, now};
  total_ += increase;
  return {increase, now - std::exchange(read_at_, now)};
}

std::optional<Rise> Meters::BusyMeter::advance(Readings& readings, const GpuSample& sample) {
  const Value now = readings.get(Reading::busy);
  if (!now) return std::nullopt;
  const bool restarted = *now < raw || read_at == 0;
  const Rise rise{restarted ? *now : *now - raw, restarted ? sample.span : sample.taken_at - read_at};
  raw = *now;
  read_at = sample.taken_at;
  total += rise.amount;
  readings.set(Reading::busy, total);
  return rise;
}

Increases Meters::apply(GpuSample& sample) {
  Increases increases;
  apply_driver_meters(sample, increases);
  if (energy_meter() == nullptr) integrate_power(sample, increases);
  apply_busy(sample, increases);
  return increases;
}

const Meter* Meters::energy_meter() const {
  const auto found = std::ranges::find(meters_, Slot(Reading::energy), &std::pair<Slot, Meter>::first);
  return found != meters_.end() ? &found->second : nullptr;
}

std::optional<double> Meters::believed_joules() const {
  const Meter* meter = energy_meter();
  return meter != nullptr ? std::optional(meter->raw()) : std::nullopt;
}

void Meters::apply_driver_meters(GpuSample& sample, Increases& increases) {
  std::array<std::optional<double>, direction::size> nvlink_speeds;
  auto place = meters_.begin();
  sample.readings.transform([&](const Readings::Entry& entry) {
    const ReadingInfo& about = info(entry.slot.reading);
    if (about.kind != Kind::meter || entry.slot.reading == Reading::busy) return entry.value;
    const bool energy = entry.slot.reading == Reading::energy;
    const bool continues_integral = energy && last_watts_;
    const double start = from_zero_ || continues_integral ? (energy ? integrated_joules_ : 0) : entry.value;
    while (place != meters_.end() && place->first < entry.slot) ++place;
    if (place == meters_.end() || place->first != entry.slot)
      place = meters_.emplace(place, entry.slot, Meter(entry.value, start, sample.taken_at));
    Meter& meter = place->second;
    const Rise increase = meter.advance(entry.value, sample.taken_at, about.unit.fastest_rise);
    if (energy) increases.joules = increase;
    if (entry.slot.reading == Reading::nvlink_traffic && increase.over > 0)
      add_if_known(nvlink_speeds.at(entry.slot.part % direction::size), increase.amount / increase.over);
    has_jumped_ = has_jumped_ || meter.has_jumped() || continues_integral;
    return meter.total();
  });
  for (const Part way : {direction::transmit, direction::receive}) {
    const Slot speed{Reading::nvlink_throughput, way};
    if (nvlink_speeds.at(way) && !sample.asked.has(speed)) sample.readings.set(speed, *nvlink_speeds.at(way));
  }
}

void Meters::integrate_power(GpuSample& sample, Increases& increases) {
  const Value watts = sample.readings.get(Reading::power);
  if (!watts || sample.readings.get(Reading::energy) != std::unexpected(Absence::unsupported)) return;
  increases.joules = {(last_watts_.value_or(*watts) + *watts) / 2 * sample.span, sample.span};
  last_watts_ = *watts;
  integrated_joules_ += increases.joules.amount;
  sample.readings.set(Reading::energy, integrated_joules_);
}

void Meters::apply_busy(GpuSample& sample, Increases& increases) {
  if (sample.span == 0) {
    busy_.raw = 0;
    for (auto& [instance, meter] : slice_busy_) meter.raw = 0;
  }
  increases.busy = busy_.advance(sample.readings, sample).value_or(Rise{});
  for (Slice& slice : sample.slices) {
    const auto rise = slice_busy_[slice.gpu_instance].advance(slice.readings, sample);
    if (!rise || !slice.weight) continue;
    increases.slice_busy[slice.gpu_instance] = *rise;
    increases.busy.amount += rise->amount * *slice.weight;
    busy_.total += rise->amount * *slice.weight;
  }
  const bool complete = sample.all_slices_known && increases.slice_busy.size() == sample.slices.size();
  if (complete && !sample.slices.empty()) sample.readings.set(Reading::busy, busy_.total);
}

}  // namespace gpumeter

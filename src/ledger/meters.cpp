#include "ledger/meters.hpp"

#include <utility>

namespace gpumeter {

double Meter::advance(double raw, Seconds now, double fastest_rise) {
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
    return 0;
  }
  doubted_.reset();
  if (raw != accepted_.raw) accepted_ = {raw, now};
  total_ += increase;
  return increase;
}

std::optional<Seconds> Meters::BusyMeter::advance(Readings& readings) {
  const Value now = readings.get(Reading::busy);
  if (!now) return std::nullopt;
  const Seconds increase = *now >= raw ? *now - raw : *now;
  raw = *now;
  total += increase;
  readings.set(Reading::busy, total);
  return increase;
}

Increases Meters::apply(GpuSample& sample) {
  Increases increases;
  apply_driver_meters(sample, increases);
  if (!meters_.contains(Reading::energy)) integrate_power(sample, increases);
  apply_busy(sample, increases);
  return increases;
}

void Meters::apply_driver_meters(GpuSample& sample, Increases& increases) {
  sample.readings.transform([&](const Readings::Entry& entry) {
    const ReadingInfo& about = info(entry.slot.reading);
    if (about.kind != Kind::meter || entry.slot.reading == Reading::busy) return entry.value;
    const bool energy = entry.slot.reading == Reading::energy;
    const bool continues_integral = energy && last_watts_;
    const double start = from_zero_ || continues_integral ? (energy ? integrated_joules_ : 0) : entry.value;
    Meter& meter = meters_.try_emplace(entry.slot, entry.value, start, sample.taken_at).first->second;
    const double increase = meter.advance(entry.value, sample.taken_at, about.unit.fastest_rise);
    if (energy) increases.joules = increase;
    has_jumped_ = has_jumped_ || meter.has_jumped() || continues_integral;
    return meter.total();
  });
}

void Meters::integrate_power(GpuSample& sample, Increases& increases) {
  const Value watts = sample.readings.get(Reading::power);
  if (!watts || sample.readings.get(Reading::energy) != std::unexpected(Absence::unsupported)) return;
  increases.joules = (last_watts_.value_or(*watts) + *watts) / 2 * sample.span;
  last_watts_ = *watts;
  integrated_joules_ += *increases.joules;
  sample.readings.set(Reading::energy, integrated_joules_);
}

void Meters::apply_busy(GpuSample& sample, Increases& increases) {
  if (sample.span == 0) {
    busy_.raw = 0;
    for (auto& [instance, meter] : slice_busy_) meter.raw = 0;
  }
  increases.busy = busy_.advance(sample.readings);
  for (Slice& slice : sample.slices) {
    const auto increase = slice_busy_[slice.gpu_instance].advance(slice.readings);
    if (!increase || !slice.weight) continue;
    increases.slice_busy[slice.gpu_instance] = *increase;
    increases.busy = increases.busy.value_or(0) + (*increase * *slice.weight);
    busy_.total += *increase * *slice.weight;
    sample.readings.set(Reading::busy, busy_.total);
  }
}

}  // namespace gpumeter

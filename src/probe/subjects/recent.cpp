// Plain means of the driver's samples from the last ten seconds.

#include "probe/cursor.hpp"
#include "probe/subject.hpp"

namespace gpumeter::probe {
namespace {

constexpr Seconds window = 10;

/// The driver's buffers hold some 120 samples.
constexpr unsigned room = 512;

/// In whole units of the driver's.
template <unsigned Kind>
Value recent_mean(Gpu& gpu, unsigned /*item*/) {
  Cursor cursor;
  cursor.begin_read();
  cursor.rewind(window);
  std::vector<nvml::Sample> samples(room);
  nvml::ValueType type{};
  unsigned count = room;
  const Return code = gpu.driver.call<Fn::samples>(gpu.handle, Kind, cursor.position(), &type, &count, samples.data());
  if (code != Return::success) return std::unexpected(absence_of(code));
  double sum = 0;
  double counted = 0;
  for (const nvml::Sample& sample : std::span(samples).first(std::min(count, room))) {
    const auto value = nvml::decode(sample.value, type);
    if (!value || !cursor.is_new(sample.timestamp)) continue;
    sum += *value;
    ++counted;
  }
  return counted > 0 ? Value(std::floor(sum / counted)) : std::unexpected(Absence::pending);
}

}  // namespace

Subject recent(Gpu& /*gpu*/) {
  return {{
      {Reading::recent_utilization, every_interval, {Way{recent_mean<nvml::utilization_samples>, percent}}},
      {Reading::recent_power, every_interval, {Way{recent_mean<nvml::power_samples>, milli}}},
  }};
}

}  // namespace gpumeter::probe

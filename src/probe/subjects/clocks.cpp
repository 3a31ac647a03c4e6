#include "probe/subject.hpp"

namespace gpumeter::probe {
namespace {

/// Driver 535 renamed the calls for throttle reasons, and kept the old names for a while.
template <Fn Current, Fn Former>
Answer<nvml::u64> reason_mask(Gpu& gpu) {
  const auto mask = gpu.get<Current>();
  return !mask && mask.error() == Return::function_not_found ? gpu.get<Former>() : mask;
}

struct ThrottleReasons {
  std::optional<nvml::u64> known;

  Absence operator()(Gpu& gpu) {
    if (!known) known = reason_mask<Fn::known_event_reasons, Fn::known_throttle_reasons>(gpu).value_or(~0ULL);
    const auto active = reason_mask<Fn::event_reasons, Fn::throttle_reasons>(gpu);
    if (const Value mask = value_of(active); !mask) return mask.error();
    gpu.set(Reading::throttle_mask, number(*active));
    for (unsigned bit = throttle::idle; bit <= throttle::display_clocks; ++bit) {
      const Value set = static_cast<double>((*active >> bit) & 1U);
      gpu.set({Reading::throttled, bit}, ((*known >> bit) & 1U) != 0 ? set : std::unexpected(Absence::unsupported));
    }
    return Absence::none;
  }
};

Row time_row(Part reason, unsigned field_id) {
  return {{Reading::throttled_time, reason}, every_interval, {field(field_id, nano)}};
}

/// The three finer counters came with driver 575 as fields 251 to 253, and moved in 580.82. Under any other driver
/// those numbers mean power smoothing, and one older counter covers all thermal throttling.
std::vector<Row> thermal_time_rows(DriverVersion version) {
  if (version < DriverVersion{575, 0}) return {time_row(throttle::thermal, nvml::fi_thermal_time)};
  const unsigned moved_by = version < DriverVersion{580, 82} ? 18 : 0;
  return {time_row(throttle::sw_thermal, nvml::fi_sw_thermal_time - moved_by),
          time_row(throttle::hw_thermal, nvml::fi_hw_thermal_time - moved_by),
          time_row(throttle::hw_power_brake, nvml::fi_power_brake_time - moved_by)};
}

Value performance_state(Gpu& gpu, unsigned /*item*/) {
  constexpr double unknown = 32;
  const Value state = value_of(gpu.get<Fn::performance_state>());
  return state == unknown ? std::unexpected(Absence::pending) : state;
}

}  // namespace

Subject clocks(Gpu& gpu) {
  Subject subject{
      {
          {Reading::clock, every_interval, {call_each<Fn::clock>(mega)}, parts::clocks.size()},
          {Reading::clock_max, once, {call_each<Fn::max_clock>(mega)}, parts::clocks.size()},
          {Reading::application_clock, every_minute, {call_each<Fn::application_clock>(mega)}, parts::clocks.size()},
          {Reading::auto_boost, every_minute, {call<Fn::auto_boost>()}},
          {Reading::performance_state, every_interval, {Way{performance_state}}},
          time_row(throttle::sw_power_cap, nvml::fi_power_cap_time),
          time_row(throttle::sync_boost, nvml::fi_sync_boost_time),
      },
      {
          {{Reading::throttled, Reading::throttle_mask}, every_interval, ThrottleReasons{}},
          rate_of(Reading::policy_time, Reading::policy_time_rate, every_interval, gpu.plan.interval / 2),
      },
  };
  for (unsigned part = 0; part < parts::policies.size(); ++part) {
    subject.rows.push_back(
        {{Reading::policy_time, part}, every_interval, {field(nvml::fi_power_cap_time + part, nano)}});
  }
  std::ranges::move(thermal_time_rows(gpu.version), std::back_inserter(subject.rows));
  return subject;
}

}  // namespace gpumeter::probe

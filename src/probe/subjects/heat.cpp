#include "probe/subject.hpp"

namespace gpumeter::probe {
namespace {

Value only_fan(Gpu& gpu, unsigned fan) {
  return fan == 0 ? value_of(gpu.get<Fn::fan_speed_v1>()) : std::unexpected(Absence::unsupported);
}

}  // namespace

Subject heat(Gpu& gpu) {
  using namespace nvml;
  const unsigned fans = gpu.sample.asked.has(Reading::fan_speed) ? gpu.get<Fn::fan_count>().value_or(1) : 0;
  return {{
      {Reading::temperature,
       every_interval,
       {member<Fn::temperature, &Temperature::celsius>(), call<Fn::temperature_v1, 0>()}},
      {Reading::memory_temperature, every_interval, {field(fi_memory_temperature)}},
      {Reading::temperature_margin, every_interval, {member<Fn::temperature_margin, &MarginTemperature::celsius>()}},
      {Reading::temperature_threshold, once, {call_each<Fn::temperature_threshold>()}, parts::thresholds.size()},
      {{Reading::margin_threshold, threshold::shutdown}, once, {field(fi_shutdown_margin)}},
      {{Reading::margin_threshold, threshold::slowdown}, once, {field(fi_slowdown_margin)}},
      {{Reading::margin_threshold, threshold::memory_max}, once, {field(fi_memory_max_margin)}},
      {{Reading::margin_threshold, threshold::gpu_max}, once, {field(fi_gpu_max_margin)}},
      {Reading::fan_speed, every_interval, {call_each<Fn::fan_speed>(percent), Way{only_fan, percent}}, fans},
  }};
}

}  // namespace gpumeter::probe

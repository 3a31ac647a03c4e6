#include "probe/subject.hpp"

namespace gpumeter::probe {
namespace {

template <std::size_t End>
Value limit_range(Gpu& gpu, unsigned /*item*/) {
  const auto range = gpu.get<Fn::power_limit_range>();
  return range ? number(std::get<End>(*range)) : value_of(range);
}

}  // namespace

Subject power(Gpu& /*gpu*/) {
  using namespace nvml;
  return {{
      // Power is read each round, since it stands in for the energy counter that cards before Volta lack.
      {Reading::power, every_round, {field(fi_power_instant, milli), call<Fn::power_usage>(milli)}},
      {Reading::energy, every_round, {call<Fn::energy>(milli)}},
      {Reading::reported_power, every_interval, {call<Fn::power_usage>(milli)}},
      {Reading::module_power, every_interval, {field(fi_power_instant, milli, power_scope_module)}},
      {Reading::power_limit, every_interval, {call<Fn::enforced_power_limit>(milli), call<Fn::power_limit>(milli)}},
      {Reading::power_limit_requested, every_interval, {call<Fn::power_limit>(milli)}},
      {Reading::power_limit_min, once, {Way{limit_range<0>, milli}}},
      {Reading::power_limit_max, once, {Way{limit_range<1>, milli}}},
      {Reading::power_limit_default, once, {call<Fn::default_power_limit>(milli)}},
  }};
}

}  // namespace gpumeter::probe

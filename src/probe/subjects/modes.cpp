#include <algorithm>

#include "probe/subject.hpp"

namespace gpumeter::probe {
namespace {

Value licensed(Gpu& gpu, unsigned /*item*/) {
  const auto licenses = gpu.get<Fn::licenses>();
  if (!licenses) return std::unexpected(absence_of(licenses.error()));
  if (licenses->supported == 0) return std::unexpected(Absence::unsupported);
  const auto listed = std::span(licenses->features).first(std::min<std::size_t>(licenses->count, 3));
  return std::ranges::any_of(listed, [](const auto& feature) { return feature.enabled != 0 && feature.state != 0; });
}

Value confidential(Gpu& gpu, unsigned /*item*/) {
  return value_of(gpu.driver.get<Fn::confidential_state>(), &nvml::ConfidentialState::enabled);
}

}  // namespace

Subject modes(Gpu& /*gpu*/) {
  return {{
      {Reading::persistence_enabled, every_minute, {call<Fn::persistence>()}},
      {Reading::vgpu_licensed, every_minute, {Way{licensed}}},
      {Reading::compute_mode, every_minute, {call<Fn::compute_mode>()}},
      {Reading::virtualization_mode, once, {call<Fn::virtualization>()}},
      {Reading::confidential_compute, once, {Way{confidential}}},
      {Reading::recovery_action, every_minute, {field(nvml::fi_recovery_action)}},
  }};
}

}  // namespace gpumeter::probe

// What a GPU is joined to: the NVSwitch fabric, its peers, and on a superchip the CPU.

#include <fmt/format.h>

#include "probe/subject.hpp"

namespace gpumeter::probe {
namespace {

/// Its `version` says which revision the driver filled, and is 0 for the first call, which has none.
Answer<nvml::Fabric> fabric_info(Gpu& gpu) {
  nvml::Fabric fabric;
  Return code = gpu.driver.call<Fn::fabric>(gpu.handle, &fabric);
  if (code == Return::argument_version_mismatch) {
    fabric = {.version = nvml::fabric_v2};
    code = gpu.driver.call<Fn::fabric>(gpu.handle, &fabric);
  }
  if (code == Return::success) return fabric;
  if (code != Return::function_not_found) return std::unexpected(code);
  const auto first = gpu.get<Fn::fabric_v1>();
  if (!first) return std::unexpected(first.error());
  return nvml::Fabric{0, first->cluster, first->status, first->clique, first->state};
}

Absence read_fabric(Gpu& gpu) {
  const auto fabric = fabric_info(gpu);
  if (!fabric) return absence_of(fabric.error());
  if (fabric->state == nvml::fabric_unsupported) return Absence::unsupported;
  gpu.set(Reading::fabric_state, fabric->state);
  const bool healthy = fabric->status == 0 && fabric->health_summary <= nvml::fabric_healthy;
  const bool registered = fabric->state == nvml::fabric_completed;
  gpu.set(Reading::fabric_healthy, registered ? Value(healthy) : std::unexpected(Absence::pending));
  return Absence::none;
}

/// The state, then 4 for a registration that failed, 5 for a state that is new, and 6 for a driver without the call.
Value registration(const Answer<nvml::Fabric>& fabric) {
  if (fabric == std::unexpected(Return::function_not_found)) return 6;
  if (!fabric) return is_unsupported(fabric.error()) ? Value(0) : std::unexpected(absence_of(fabric.error()));
  if (fabric->state > nvml::fabric_completed) return 5;
  return fabric->state == nvml::fabric_completed && fabric->status != 0 ? 4 : fabric->state;
}

std::string as_uuid(std::span<const unsigned char, 16> bytes) {
  const auto hex = [&](std::size_t start, std::size_t count) { return fmt::join(bytes.subspan(start, count), ""); };
  return fmt::format("{:02x}-{:02x}-{:02x}-{:02x}-{:02x}", hex(0, 4), hex(4, 2), hex(6, 2), hex(8, 2), hex(10, 6));
}

Absence read_membership(Gpu& gpu) {
  auto fabric = fabric_info(gpu);
  gpu.set(Reading::fabric_registration, registration(fabric));
  // The rest means nothing until the GPU has registered.
  if (fabric && fabric->state != nvml::fabric_completed) {
    fabric = std::unexpected(fabric->state == nvml::fabric_unsupported ? Return::not_supported : Return::not_ready);
  }
  const Value too_old = std::unexpected(Absence::unsupported);
  gpu.set_text(Reading::fabric_cluster,
               fabric ? Answer<std::string>(as_uuid(fabric->cluster)) : std::unexpected(fabric.error()));
  gpu.set(Reading::fabric_clique, value_of(fabric, &nvml::Fabric::clique));
  gpu.set(Reading::fabric_health_mask,
          fabric && fabric->version == 0 ? too_old : value_of(fabric, &nvml::Fabric::health_mask));
  gpu.set(Reading::fabric_health_summary, fabric && fabric->version != nvml::Fabric{}.version
                                              ? too_old
                                              : value_of(fabric, &nvml::Fabric::health_summary));
  return Absence::none;
}

/// Whether each other GPU can be reached over NVLink.
Absence read_peers(Gpu& gpu) {
  const auto count = gpu.driver.get<Fn::device_count>();
  if (!count) return absence_of(count.error());
  // What a peer answers says nothing of this GPU's health.
  const Caller::Outcome own = gpu.driver.take_outcome();
  for (unsigned index = 0; index < std::min(*count, most_gpus); ++index) {
    if (index == gpu.sample.index) continue;
    const auto peer = gpu.driver.get<Fn::device_by_index>(index);
    gpu.set({Reading::peer_status, index}, peer ? value_of(gpu.get<Fn::peer_status>(*peer, nvml::peer_by_nvlink))
                                                : std::unexpected(absence_of(peer.error())));
  }
  gpu.driver.restore(own);
  return Absence::none;
}

}  // namespace

Subject fabric(Gpu& /*gpu*/) {
  using enum Reading;
  return {
      {
          {c2c_links, once, {field(nvml::fi_c2c_links)}},
          {c2c_link_up, every_minute, {field(nvml::fi_c2c_link_up)}},
          {c2c_link_speed, every_minute, {field(nvml::fi_c2c_link_speed, mega)}},
      },
      {
          {{fabric_state, fabric_healthy}, every_minute, read_fabric},
          {{fabric_registration, fabric_cluster, fabric_clique, fabric_health_mask, fabric_health_summary},
           every_minute,
           read_membership},
          {{peer_status}, every_minute, read_peers},
      },
  };
}

}  // namespace gpumeter::probe

#include "probe/subject.hpp"

namespace gpumeter::probe {
namespace {

/// The driver blocks for 20 ms per direction to take this sample, so GPM's figure is used wherever there is one.
Absence spot_throughput(Gpu& gpu) {
  for (const Part way : {direction::transmit, direction::receive}) {
    const Value measured = gpu.value({Reading::pcie_throughput, way});
    const bool has_gpm = gpu.value(Reading::pcie_throughput) != std::unexpected(Absence::unsupported);
    gpu.set({Reading::pcie_spot_throughput, way},
            has_gpm ? measured : kibi(value_of(gpu.get<Fn::pcie_throughput>(way))));
  }
  return gpu.sample.readings.parts(Reading::pcie_spot_throughput).empty() ? Absence::unsupported : Absence::none;
}

}  // namespace

Subject pcie(Gpu& /*gpu*/) {
  using namespace nvml;
  return {
      {
          {Reading::pcie_generation, every_interval, {call<Fn::pcie_generation>()}},
          {Reading::pcie_lanes, every_interval, {call<Fn::pcie_lanes>()}},
          {Reading::pcie_generation_max, once, {call<Fn::pcie_generation_max>()}},
          {Reading::pcie_lanes_max, once, {call<Fn::pcie_lanes_max>()}},
          {Reading::pcie_replays, every_minute, {field(fi_pcie_replays), call<Fn::pcie_replays>()}},
          {Reading::pcie_replay_rollovers, every_minute, {field(fi_pcie_rollovers)}},
          {{Reading::pcie_errors, pcie_error::correctable}, every_minute, {field(fi_pcie_correctable)}},
          {{Reading::pcie_errors, pcie_error::non_fatal}, every_minute, {field(fi_pcie_non_fatal)}},
          {{Reading::pcie_errors, pcie_error::fatal}, every_minute, {field(fi_pcie_fatal)}},
      },
      {
          {{Reading::pcie_spot_throughput}, every_interval, spot_throughput, {Reading::pcie_throughput}},
          // Over a few seconds, one stray replay would look like a storm.
          rate_of(Reading::pcie_replays, Reading::pcie_replay_rate, every_minute, 45),
      },
  };
}

}  // namespace gpumeter::probe

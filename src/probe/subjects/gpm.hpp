#pragma once

#include "probe/subject.hpp"

namespace gpumeter::probe {

struct GpmMetric {
  Slot slot;
  unsigned id = 0;
  Scale scale;
  bool per_slice = false;
};

inline constexpr std::array<GpmMetric, 10> gpm_metrics{{
    {Reading::graphics_activity, nvml::gpm_graphics, percent, true},
    {Reading::sm_activity, nvml::gpm_sm, percent, true},
    {Reading::sm_occupancy, nvml::gpm_occupancy, percent, true},
    {Reading::tensor_activity, nvml::gpm_tensor, percent, true},
    {Reading::dram_activity, nvml::gpm_dram, percent, true},
    {{Reading::fp_activity, precision::fp64}, nvml::gpm_fp64, percent, true},
    {{Reading::fp_activity, precision::fp32}, nvml::gpm_fp32, percent, true},
    {{Reading::fp_activity, precision::fp16}, nvml::gpm_fp16, percent, true},
    {{Reading::pcie_throughput, direction::transmit}, nvml::gpm_pcie_transmit, mebi, false},
    {{Reading::pcie_throughput, direction::receive}, nvml::gpm_pcie_receive, mebi, false},
}};

}  // namespace gpumeter::probe

#include "probe/subjects/gpm.hpp"

namespace gpumeter::probe {

std::vector<GpmMetric> gpm_metrics() {
  using namespace nvml;
  using enum Reading;
  std::vector<GpmMetric> metrics{
      {graphics_activity, gpm_graphics, percent, true},
      {sm_activity, gpm_sm, percent, true},
      {sm_occupancy, gpm_occupancy, percent, true},
      {tensor_activity, gpm_tensor, percent, true},
      {dram_activity, gpm_dram, percent, true},
      {{fp_activity, precision::fp64}, gpm_fp64, percent, true},
      {{fp_activity, precision::fp32}, gpm_fp32, percent, true},
      {{fp_activity, precision::fp16}, gpm_fp16, percent, true},
      {integer_activity, gpm_integer, percent, true},
      {{tensor_pipe_activity, tensor_pipe::dfma}, gpm_dfma, percent, true},
      {{tensor_pipe_activity, tensor_pipe::hmma}, gpm_hmma, percent, true},
      {{tensor_pipe_activity, tensor_pipe::imma}, gpm_imma, percent, true},
      {{pcie_throughput, direction::transmit}, gpm_pcie_transmit, mebi},
      {{pcie_throughput, direction::receive}, gpm_pcie_receive, mebi},
      {{nvlink_activity, direction::transmit}, gpm_links_transmit, mebi},
      {{nvlink_activity, direction::receive}, gpm_links_receive, mebi},
  };
  // Parts and ids that rise together.
  const auto run = [&](Slot first, unsigned id, unsigned count, Scale scale, unsigned step = 1) {
    for (unsigned i = 0; i < count; ++i)
      metrics.push_back({{first.reading, first.part + (i * step)}, id + (i * step), scale});
  };
  constexpr unsigned measured_links = 18;
  run(decoder_activity, gpm_first_decoder, 8, percent);
  run(jpeg_activity, gpm_first_jpeg, 8, percent);
  run(ofa_activity, gpm_first_ofa, 2, percent);
  run({nvlink_link_activity, direction::transmit}, gpm_first_link_transmit, measured_links, mebi, direction::size);
  run({nvlink_link_activity, direction::receive}, gpm_first_link_receive, measured_links, mebi, direction::size);
  run(c2c_throughput, gpm_c2c_transmit, direction::size, mebi);
  run(c2c_payload, gpm_c2c_payload_transmit, direction::size, mebi);
  run(pcie_traffic, gpm_pcie_transmitted, direction::size, {});
  run({cycles, cycle::elapsed}, gpm_first_cycles, cycle::integer, {});
  run({cycles, cycle::integer}, gpm_integer_cycles, parts::cycles.size() - cycle::integer, {});
  return metrics;
}

}  // namespace gpumeter::probe

#include <algorithm>

#include "export/native/family.hpp"

namespace gpumeter::native {
namespace {

Family row(std::string_view name, Reading reading, std::string_view help, PartFilter filter = {}) {
  return reading_family(&Page::boards, name, reading, help, filter);
}

void write_info(const Page& page, Exposition& out) {
  const DriverStatus& driver = page.snapshot.driver;
  for (const auto& [gpu, labels] : page.gpus) {
    const Identity& identity = gpu.identity;
    Labels more("name", identity.name);
    if (identity.minor) more.add("minor", *identity.minor);
    more.add("pci_bus_id", identity.pci_bus_id).add("serial", identity.serial).add("vbios", identity.vbios);
    more.add("architecture", identity.architecture).add("compute_capability", identity.compute_capability);
    more.add("virtualization", identity.virtualization);
    more.add("driver_version", driver.version).add("cuda_version", driver.cuda_version());
    out.sample({labels, more}, 1);
  }
}

void write_up(const Page& page, Exposition& out) {
  for (const auto& [gpu, labels] : page.gpus) out.sample({labels}, gpu.up() ? 1 : 0);
}

/// The spot sample is there only when it was asked for and the GPU has no GPM.
Family pcie_speed() {
  Family family = row("gpu_pcie_throughput_bytes_per_second", Reading::pcie_throughput,
                      "PCIe traffic over the last interval. Without GPM, a 20 ms sample, and only with --pcie-sample.");
  const auto without_gpm = [](const Readings& readings, Part) {
    return readings.parts(Reading::pcie_throughput).empty();
  };
  family.write = [measured = family.write, spot = row("", Reading::pcie_spot_throughput, "", {without_gpm}).write](
                     const Page& page, Exposition& out) {
    measured(page, out);
    spot(page, out);
  };
  return family;
}

bool not_idle(const Readings& /*readings*/, Part reason) { return reason != throttle::idle; }
bool sm_and_memory(const Readings& /*readings*/, Part clock) {
  return clock == clock_part::sm || clock == clock_part::memory;
}

/// A link is at fault if it has had errors, or is down beside one that is up. With none up, the card has no bridge.
bool faulty_link(const Readings& readings, Part link) {
  if (readings.get({Reading::nvlink_link_up, link}) == 0.0 && readings.get(Reading::nvlink_links_up).value_or(0) > 0)
    return true;
  const auto errors = readings.parts(Reading::nvlink_link_errors);
  const auto own = std::ranges::equal_range(errors, link, {},
                                            [](const auto& entry) { return entry.slot.part / nvlink_error::size; });
  return std::ranges::any_of(own, [](const auto& entry) { return entry.value > 0; });
}

/// Nearly every GPU has no such link, which two lookups show.
bool has_faulty_link(const Readings& readings) {
  return readings.get(Reading::nvlink_links_up) != readings.get(Reading::nvlink_links) ||
         std::ranges::any_of(readings.parts(Reading::nvlink_errors), [](const auto& sum) { return sum.value > 0; });
}

bool on_faulty_link(const Readings& readings, Part part) { return faulty_link(readings, part / nvlink_error::size); }

}  // namespace

Section gpu_section() {
  using enum Reading;
  // clang-format off
  return {"GPUs", "Each series has `gpu` (the index) and `uuid`.", {
    {"gpu_info", "`name`, `minor`, `pci_bus_id`, `serial`, `vbios`, `architecture`, `compute_capability`, `virtualization`, `driver_version`, `cuda_version`", "Always 1, for every GPU that has been seen.", write_info},
    {"gpu_up", "", "1 if the GPU answers and its sample is at most three intervals old. With 0 it has no readings.", write_up},

    row("gpu_utilization_ratio", utilization, "Share of the driver's last sample period in which any kernel ran."),
    row("gpu_utilization_suspect", utilization_suspect, "1 while the driver reports load, but no process that could cause it."),
    row("gpu_busy_seconds_total", busy, "Time in which any kernel ran, with no burst missed. Under MIG, slices count by their size."),
    row("gpu_memory_bandwidth_ratio", memory_bandwidth, "Share of time in which the memory bus was busy."),
    row("gpu_encoder_utilization_ratio", encoder_utilization, "Load on the video encoders."),
    row("gpu_encoder_sessions", encoder_sessions, "Open sessions of the video encoders, read once a minute."),
    row("gpu_decoder_utilization_ratio", decoder_utilization, "Load on the video decoders."),
    row("gpu_jpeg_utilization_ratio", jpeg_utilization, "Load on the JPEG decoders."),
    row("gpu_ofa_utilization_ratio", ofa_utilization, "Load on the optical flow accelerators."),
    row("gpu_sm_activity_ratio", sm_activity, "Share of SMs with work, over the last interval (GPM)."),
    row("gpu_sm_occupancy_ratio", sm_occupancy, "Resident warps as a share of the most that fit (GPM)."),
    row("gpu_tensor_activity_ratio", tensor_activity, "Share of cycles with the tensor cores at work (GPM)."),
    row("gpu_fp_activity_ratio", fp_activity, "Share of cycles with a floating-point pipe at work (GPM)."),
    row("gpu_dram_activity_ratio", dram_activity, "Memory traffic as a share of the peak bandwidth (GPM)."),
    row("gpu_processes", process_count, "Processes with a context on the GPU."),

    row("gpu_memory_total_bytes", memory_total, "GPU memory: the sum of used, free and reserved."),
    row("gpu_memory_used_bytes", memory_used, "Allocated GPU memory. It excludes reserved memory, except before driver 510."),
    row("gpu_memory_free_bytes", memory_free, "GPU memory that can be allocated."),
    row("gpu_memory_reserved_bytes", memory_reserved, "GPU memory that the driver and firmware keep."),
    row("gpu_bar1_total_bytes", bar1_total, "Size of the window through which other devices reach GPU memory."),
    row("gpu_bar1_used_bytes", bar1_used, "Mapped part of that window."),
    row("gpu_memory_unified", memory_unified, "1 on a GPU that has no memory of its own and shares the host's."),
    row("gpu_unified_memory_total_bytes", unified_memory_total, "The host's memory, where the GPU shares it."),
    row("gpu_unified_memory_available_bytes", unified_memory_available, "What the kernel could still give out of that."),
    row("gpu_unified_memory_used_bytes", unified_memory_processes, "What the GPU's processes have allocated of that."),

    row("gpu_temperature_celsius", temperature, "Temperature of the die."),
    row("gpu_memory_temperature_celsius", memory_temperature, "Temperature of the memory."),
    row("gpu_temperature_threshold_celsius", temperature_threshold, "Temperature at which the GPU protects itself."),
    row("gpu_temperature_margin_celsius", temperature_margin, "Distance to the thermal limit. It falls as the GPU heats up."),
    row("gpu_temperature_margin_threshold_celsius", margin_threshold, "Margin at which the GPU protects itself."),
    row("gpu_fan_speed_ratio", fan_speed, "Speed that a fan is told to run at. It can exceed 1."),

    row("gpu_power_watts", power, "Power that the board draws."),
    row("gpu_module_power_watts", module_power, "Power that the whole module draws, its CPU included."),
    row("gpu_power_limit_watts", power_limit, "Power limit in force."),
    row("gpu_power_limit_default_watts", power_limit_default, "Power limit that the board starts with."),
    row("gpu_power_limit_min_watts", power_limit_min, "Lowest power limit that can be set."),
    row("gpu_power_limit_max_watts", power_limit_max, "Highest power limit that can be set."),
    row("gpu_energy_joules_total", energy, "Energy used. Added up from power on cards before Volta."),
    row("gpu_clock_hertz", clock, "Present frequency."),
    row("gpu_clock_max_hertz", clock_max, "Highest frequency, of the SM and memory clocks.", {sm_and_memory}),
    row("gpu_performance_state", performance_state, "P-state, from 0 (fastest) to 15."),
    row("gpu_throttled", throttled, "1 while the clocks are held down for this reason. Being idle is not served as one.", {not_idle}),
    row("gpu_throttled_seconds_total", throttled_time, "Time with the clocks held down. Before driver 575, `thermal` stands for all thermal reasons."),

    row("gpu_pcie_link_generation", pcie_generation, "Present PCIe generation. An idle GPU may lower it."),
    row("gpu_pcie_link_generation_max", pcie_generation_max, "Highest generation that the GPU and its slot share."),
    row("gpu_pcie_link_lanes", pcie_lanes, "Present PCIe width."),
    row("gpu_pcie_link_lanes_max", pcie_lanes_max, "Greatest width that the GPU and its slot share."),
    pcie_speed(),
    row("gpu_pcie_replays_total", pcie_replays, "PCIe packets sent again. A few are normal."),
    row("gpu_pcie_replay_rollovers_total", pcie_replay_rollovers, "Times that repeated replays made the link retrain."),
    row("gpu_pcie_errors_total", pcie_errors, "PCIe errors."),

    row("gpu_nvlink_links", nvlink_links, "NVLinks that the GPU has."),
    row("gpu_nvlink_links_up", nvlink_links_up, "NVLinks that are active, or asleep to save power."),
    row("gpu_nvlink_bytes_total", nvlink_traffic, "Payload carried by a link."),
    row("gpu_nvlink_packets_total", nvlink_packets, "Packets carried by a link: NVLink 5, or an old counter that is already armed."),
    row("gpu_nvlink_errors_total", nvlink_errors, "Errors on all links."),
    row("gpu_nvlink_link_up", nvlink_link_up, "Whether a link is up. Only for a link that has had errors, or is down while others are up.", {faulty_link, has_faulty_link}),
    row("gpu_nvlink_link_errors_total", nvlink_link_errors, "Errors on one such link.", {on_faulty_link, has_faulty_link}),
    row("gpu_fabric_state", fabric_state, "Registration with the NVSwitch fabric: 1 not started, 2 in progress, 3 completed."),
    row("gpu_fabric_healthy", fabric_healthy, "1 if that registration succeeded and the driver finds the fabric healthy."),

    row("gpu_ecc_enabled", ecc_enabled, "1 if memory errors are corrected."),
    row("gpu_ecc_errors_total", ecc_errors, "Memory errors since the last reset (volatile) or ever (aggregate)."),
    row("gpu_ecc_sram_threshold_exceeded", sram_threshold_exceeded, "1 if uncorrected SRAM errors have passed NVIDIA's threshold. Needs root."),
    row("gpu_retired_pages", retired_pages, "Memory pages taken out of use, before Ampere."),
    row("gpu_retired_pages_pending", retirement_pending, "1 if a page will be retired at the next reset."),
    row("gpu_remapped_rows", remapped_rows, "Memory rows replaced by spares, from Ampere on."),
    row("gpu_row_remap_pending", remap_pending, "1 if a row will be remapped at the next reset."),
    row("gpu_row_remap_failed", remap_failed, "1 if a row could not be remapped."),
    row("gpu_recovery_action", recovery_action, "What the driver asks for: 0 nothing, 1 reset, 2 reboot, 3 drain peer traffic, 4 drain and reset."),

    row("gpu_mig_enabled", mig_enabled, "1 if the GPU is in MIG mode."),
    row("gpu_persistence_enabled", persistence_enabled, "1 if the driver stays loaded while nothing uses the GPU."),
    row("gpu_vgpu_licensed", vgpu_licensed, "1 if a vGPU has its licence."),
  }};
  // clang-format on
}

}  // namespace gpumeter::native

#pragma once

// The fields that are more than a reading in another unit.

#include "export/dcgm/field.hpp"

namespace gpumeter::dcgm {

std::string driver_version(const Device& device, Slot slot);
std::string nvml_version(const Device& device, Slot slot);
std::string process_name(const Device& device, Slot slot);
std::string device_name(const Device& device, Slot slot);
std::string device_uuid(const Device& device, Slot slot);
std::string brand_name(const Device& device, Slot slot);
std::string text_reading(const Device& device, Slot slot);

template <std::string Identity::* Member>
std::string identity_text(const Device& device, Slot /*slot*/) {
  return device.gpu.identity.*Member;
}

Value gpu_count(const Device& device, Slot slot);
Value cuda_version(const Device& device, Slot slot);
Value gpu_index(const Device& device, Slot slot);
Value minor_number(const Device& device, Slot slot);
Value compute_capability(const Device& device, Slot slot);
Value renumbered_compute_mode(const Device& device, Slot slot);
Value mig_slices(const Device& device, Slot slot);
Value used_share(const Device& device, Slot slot);
Value last_xid(const Device& device, Slot slot);
Value both_directions(const Device& device, Slot slot);

/// For a mode that is off wherever the GPU does not have it.
Value off_if_unsupported(const Device& device, Slot slot);

void write_xids_in_window(const Page& page, Exposition& out);
void write_xid_totals(const Page& page, Exposition& out);
void write_clock_events_in_window(const Page& page, Exposition& out);
void write_clock_event_totals(const Page& page, Exposition& out);
void write_peer_status(const Page& page, Exposition& out);
void write_health(const Page& page, Exposition& out);

/// The energy counter is what shows a reset.
inline constexpr std::array health_readings{
    Reading::remap_failed,    Reading::retired_pages, Reading::retirement_pending, Reading::pcie_replay_rate,
    Reading::nvlink_links_up, Reading::inforom_valid, Reading::policy_time_rate,   Reading::energy};

/// The fork's four families, which no counters file lists.
void write_container_shares(const Snapshot& snapshot, Exposition& out);

}  // namespace gpumeter::dcgm

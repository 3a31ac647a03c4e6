// The DCGM_EXP_* families that count events, and the one of peers.

#include "export/dcgm/derived.hpp"
#include "export/dcgm/page.hpp"

namespace gpumeter::dcgm {
namespace {

using Counts = std::vector<std::pair<std::string, std::uint64_t>>;

constexpr auto clock_events = parts::names("gpu_idle", "clocks_setting", "power_cap", "hw_slowdown", "sync_boost",
                                           "sw_thermal", "hw_thermal", "hw_power_brake", "display_clocks");

Counts xids_of(const Device& device, std::uint64_t Tallies::Xid::* which) {
  std::map<unsigned, std::uint64_t> sums;
  for (const Tallies::Xid& xid : device.gpu.tallies.xids) {
    if (concerns(xid, device) && xid.*which > 0) sums[xid.code] += xid.*which;
  }
  Counts counts;
  for (const auto& [code, sum] : sums) counts.emplace_back(std::to_string(code), sum);
  return counts;
}

/// With nothing in the window, there is one series of 0 without `label`, where the GPU is known to be watched.
void write_window(const Target& target, const char* label, const Counts& counts, Seconds window, bool watched,
                  Exposition& out) {
  Tail tail{{{"window_size_in_ms", std::to_string(std::llround(window * 1000))}}};
  if (counts.empty() && watched) target.write(out, 0, tail);
  for (const auto& [name, count] : counts) {
    tail.labels[label] = name;
    target.write(out, static_cast<double>(count), tail);
  }
}

}  // namespace

void write_xids_in_window(const Page& page, Exposition& out) {
  for (const Target& target : page.targets) {
    write_window(target, "xid", xids_of(target.device, &Tallies::Xid::in_window), page.options.xid_window,
                 target.device.gpu.events_watched, out);
  }
}

void write_xid_totals(const Page& page, Exposition& out) {
  for (const Target& target : page.targets) {
    for (const auto& [code, count] : xids_of(target.device, &Tallies::Xid::count))
      target.write(out, static_cast<double>(count), {{{"xid", code}}});
  }
}

void write_clock_events_in_window(const Page& page, Exposition& out) {
  for (const Target& target : page.targets) {
    const Gpu& gpu = target.device.gpu;
    Counts counts;
    for (const auto& [reason, tally] : gpu.tallies.throttling) {
      if (tally.samples_in_window > 0) counts.emplace_back(clock_events.at(reason), tally.samples_in_window);
    }
    const bool watched = std::ranges::any_of(gpu.readings.parts(Reading::throttled), &Readings::Entry::present);
    write_window(target, "clock_event", counts, page.options.clock_event_window, watched, out);
  }
}

void write_clock_event_totals(const Page& page, Exposition& out) {
  for (const Target& target : page.targets) {
    for (const auto& [reason, tally] : target.device.gpu.tallies.throttling)
      target.write(out, static_cast<double>(tally.onsets), {{{"clock_event", std::string(clock_events.at(reason))}}});
  }
}

void write_peer_status(const Page& page, Exposition& out) {
  constexpr auto statuses = parts::names("OK", "ChipsetNotSupported", "GPUNotSupported", "TopologyNotSupported",
                                         "DisabledByRegKey", "NotSupported", "Unknown");
  for (const Target& board : page.boards()) {
    for (const Readings::Entry& peer : board.device.gpu.readings.parts(Reading::peer_status)) {
      if (!peer.present()) continue;
      const std::string status(statuses.at(std::min(static_cast<std::size_t>(peer.value), statuses.size() - 1)));
      board.write(out, peer.value, {{{"link_status", status}, {"peer_gpu", std::to_string(peer.slot.part)}}});
    }
  }
}

}  // namespace gpumeter::dcgm

// DCGM's health watches, by its main rules.

#include <algorithm>

#include "export/dcgm/derived.hpp"
#include "export/dcgm/page.hpp"

namespace gpumeter::dcgm {
namespace {

constexpr unsigned pass = 0;
constexpr unsigned warn = 10;
constexpr unsigned fail = 20;

constexpr double most_retired_pages = 63;
constexpr double most_replays_per_second = 8.0 / 60;

constexpr auto watches =
    parts::names("PCIE", "NVLINK", "PMU", "MCU", "MEM", "SM", "INFOROM", "THERMAL", "POWER", "DRIVER", "ALL");

struct Rule {
  std::string_view watch;
  unsigned result;
  std::string_view code;
  std::string_view category;
  std::string_view severity;
  bool (*holds)(const Gpu& gpu);
};

/// A failure lasts, since only a reset mends it. A warning passes with the window.
template <auto Which, unsigned... Codes>
bool xid(const Gpu& gpu) {
  return std::ranges::any_of(gpu.tallies.xids,
                             [](const auto& one) { return ((one.code == Codes) || ...) && one.*Which > 0; });
}
constexpr auto unmended = &Tallies::Xid::since_reset;
constexpr auto lately = &Tallies::Xid::in_window;

double reading(const Gpu& gpu, Slot slot) { return gpu.readings.get(slot).value_or(0); }

bool at_page_limit(const Gpu& gpu) {
  return reading(gpu, {Reading::retired_pages, cause::corrected}) +
             reading(gpu, {Reading::retired_pages, cause::uncorrected}) >=
         most_retired_pages;
}

/// With none up, the card has no bridge.
bool has_link_down(const Gpu& gpu) {
  const double up = reading(gpu, Reading::nvlink_links_up);
  return up > 0 && up < reading(gpu, Reading::nvlink_links);
}

// The first rule of a watch that holds is its result.
// clang-format off
constexpr auto rules = std::to_array<Rule>({
  {"ALL", fail, "FALLEN_OFF_BUS", "HARDWARE_OTHER", "ISOLATE", [](const Gpu& gpu) { return gpu.state == GpuState::lost || gpu.state == GpuState::missing || xid<unmended, 79>(gpu); }},
  {"ALL", fail, "UNCONTAINED_ERROR", "SOFTWARE_XID", "ISOLATE", xid<unmended, 95>},
  {"ALL", fail, "XID_ERROR", "SOFTWARE_XID", "TRIAGE", xid<unmended, 48, 74, 119, 120, 140>},
  {"MEM", fail, "ROW_REMAP_FAILURE", "HARDWARE_MEMORY", "ISOLATE", [](const Gpu& gpu) { return reading(gpu, Reading::remap_failed) > 0 || xid<unmended, 64>(gpu); }},
  {"MEM", fail, "RETIRED_PAGES_LIMIT", "HARDWARE_MEMORY", "ISOLATE", at_page_limit},
  {"MEM", warn, "PENDING_PAGE_RETIREMENTS", "HARDWARE_MEMORY", "RESET", [](const Gpu& gpu) { return reading(gpu, Reading::retirement_pending) > 0 || xid<unmended, 63>(gpu); }},
  {"MEM", warn, "XID_ERROR", "SOFTWARE_XID", "TRIAGE", xid<lately, 31, 32, 43>},
  {"PCIE", warn, "PCI_REPLAY_RATE", "HARDWARE_PCIE", "ISOLATE", [](const Gpu& gpu) { return reading(gpu, Reading::pcie_replay_rate) > most_replays_per_second; }},
  {"NVLINK", fail, "NVLINK_DOWN", "HARDWARE_NVLINK", "TRIAGE", has_link_down},
  {"INFOROM", warn, "CORRUPT_INFOROM", "HARDWARE_OTHER", "TRIAGE", [](const Gpu& gpu) { return gpu.readings.get(Reading::inforom_valid) == 0.0; }},
  {"THERMAL", warn, "CLOCK_THROTTLE_THERMAL", "HARDWARE_THERMAL", "MONITOR", [](const Gpu& gpu) { return reading(gpu, {Reading::policy_time_rate, policy::thermal}) > 0; }},
  {"POWER", warn, "CLOCK_THROTTLE_POWER", "HARDWARE_POWER", "MONITOR", [](const Gpu& gpu) { return reading(gpu, {Reading::policy_time_rate, policy::power}) > 0; }},
  {"DRIVER", fail, "NVML_API", "SOFTWARE_LIBRARY", "MONITOR", [](const Gpu& gpu) { return gpu.down() && gpu.state != GpuState::lost; }},
});
// clang-format on

/// Nothing can be said to pass on a GPU that does not answer, or whose reading for that watch has failed.
bool is_known(const Gpu& gpu, std::string_view watch) {
  const auto fails = [&](Reading reading) {
    return std::ranges::any_of(gpu.readings.parts(reading),
                               [](const auto& part) { return !part.present() && part.absence != Absence::pending; });
  };
  using enum Reading;
  if (watch == "MEM" && (fails(remap_failed) || fails(retired_pages) || fails(retirement_pending))) return false;
  if ((watch == "THERMAL" || watch == "POWER") && fails(policy_time_rate)) return false;
  return gpu.up() && !(watch == "PCIE" && fails(pcie_replay_rate)) && !(watch == "NVLINK" && fails(nvlink_links_up)) &&
         !(watch == "INFOROM" && fails(inforom_valid));
}

constexpr Rule healthy{"", pass, "OK", "NONE", "NONE", nullptr};

}  // namespace

void write_health(const Page& page, Exposition& out) {
  for (const Target& board : page.boards()) {
    const Gpu& gpu = board.device.gpu;
    for (const std::string_view watch : watches) {
      const auto* found =
          std::ranges::find_if(rules, [&](const Rule& one) { return one.watch == watch && one.holds(gpu); });
      if (found == rules.end() && !is_known(gpu, watch)) continue;
      const Rule& rule = found != rules.end() ? *found : healthy;
      Tail tail{{{"health_watch", std::string(watch)}, {"health_error_code", "DCGM_FR_" + std::string(rule.code)}}};
      if (page.options.is_later_release()) {
        tail.labels["health_error_category"] = rule.category;
        tail.labels["health_error_severity"] = rule.severity;
      }
      board.write(out, rule.result, tail);
    }
  }
}

}  // namespace gpumeter::dcgm

#include "views/top/facts.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "health/xids.hpp"
#include "model/scale.hpp"
#include "views/format.hpp"
#include "views/top/meters.hpp"
#include "views/words.hpp"

namespace gpumeter::views::tui {
namespace {

Cell listed(std::initializer_list<std::string> pieces) {
  std::string text;
  for (const std::string& piece : pieces) text.append(text.empty() || piece.empty() ? "" : ", ").append(piece);
  return {text};
}

Cell fans_of(const Readings& readings) {
  Cell fans;
  for (const Readings::Entry& fan : readings.parts(Reading::fan_speed))
    fans = listed({fans.text, fan.present() ? percent_text(fan.value) : unknown.text});
  return fans;
}

}  // namespace

Facts board_facts(const Gpu& gpu) {
  using enum Reading;
  const auto of = [&](std::string_view pattern, Slot slot, Scale unit = {}) {
    const Value value = gpu.readings.get(slot);
    return value ? fmt::format(fmt::runtime(pattern), unit.from_base(*value)) : "";
  };
  const Identity& identity = gpu.identity;
  return {
      {"Clocks",
       listed({of("SM {:.0f} MHz", {clock, clock_part::sm}, mega),
               of("at most {:.0f}", {clock_max, clock_part::sm}, mega),
               of("memory {:.0f} MHz", {clock, clock_part::memory}, mega), of("state P{:.0f}", performance_state)})},
      {"Heat", listed({of("memory at {:.0f}°C", memory_temperature),
                       of("slows at {:.0f}°C", {temperature_threshold, threshold::slowdown})})},
      {"Fans", fans_of(gpu.readings)},
      {"PCIe", listed({identity.pci_bus_id, of("gen {:.0f}", pcie_generation) + of(" x{:.0f}", pcie_lanes),
                       of("at best gen {:.0f}", pcie_generation_max) + of(" x{:.0f}", pcie_lanes_max)})},
      {"NVLink", listed({of("{:.0f} links", nvlink_links), of("{:.0f} up", nvlink_links_up)})},
      {"ECC errors", listed({of("{:.0f} corrected", {ecc_error_sum, ecc::corrected_volatile}),
                             of("{:.0f} uncorrected", {ecc_error_sum, ecc::uncorrected_volatile})})},
      {"UUID", {identity.uuid}},
      {"Serial", {identity.serial}},
      {"VBIOS", {identity.vbios}},
      {"Chip", listed({identity.architecture, identity.compute_capability})},
  };
}

Facts xid_facts(const Gpu& gpu, Seconds now) {
  std::vector<std::pair<unsigned, XidCount>> xids(std::from_range, gpu.xids);
  std::ranges::stable_sort(xids, std::greater{}, [](const auto& xid) { return xid.second.last_seen; });
  Facts facts;
  for (const auto& [code, xid] : xids) {
    if (xid.count == 0) continue;
    const std::string ago = xid.last_seen ? duration_text(std::max(now - *xid.last_seen, 0.0)) + " ago" : "";
    facts.push_back({fmt::format("XID {}", code),
                     listed({std::string(health::meaning_of(code, xid.fatal).text), counted(xid.count, "time"), ago})});
    facts.back().value.tone = Tone::warning;
    for (const WorkloadXid& own : gpu.workload_xids) {
      if (own.code != code) continue;
      facts.push_back(
          {"",
           {fmt::format("{} in {}, last in {} ({})", own.count, owner_text(own.owner->name), own.command, own.pid)}});
    }
  }
  return facts;
}

Facts owner_facts(const Owner& owner) {
  const OwnerDetails& details = owner.details;
  Facts facts{
      {"Owner", {owner_text(owner.name)}},
      {"Container", {owner.name.kind == OwnerKind::pod ? owner.name.container : ""}},
      {"Image", {details.image}},
      {"Account", {details.account}},
      {"Run by", {details.controller_name.empty() ? "" : details.controller_kind + " " + details.controller_name}}};
  for (const auto& [key, value] : details.labels) facts.push_back({"Label", {fmt::format("{}={}", key, value)}});
  return facts;
}

Cell account_of(const Workload& workload) {
  const Workload::Present& now = workload.now;
  const Cell idle = idleness(workload);
  return {listed({"load " + measure_ratio(now.utilization).cell.text, "memory " + bytes_cell(now.memory).text,
                  "held " + duration_text(workload.held),
                  "busy " + (workload.busy ? duration_text(*workload.busy) : unknown.text),
                  "energy " + energy_cell(workload.joules).text, idle.text})
              .text,
          idle.tone};
}

Lines fact_lines(const Facts& facts, unsigned width) {
  unsigned indent = 10;
  for (const Fact& fact : facts) indent = std::max(indent, std::min(columns_of(fact.label), width / 3));
  Lines lines;
  for (const auto& [label, value] : facts) {
    if (value.text.empty()) continue;
    const Cell lead{fitted(label, indent, "…"), Tone::faint};
    append(lines, paragraph(value, width, std::min(indent + 2, width / 2), lead));
  }
  return lines;
}

}  // namespace gpumeter::views::tui

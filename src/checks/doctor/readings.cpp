#include <fmt/core.h>

#include "checks/doctor/findings.hpp"
#include "export/native/native.hpp"
#include "views/words.hpp"

namespace gpumeter::checks {
namespace {

using enum Finding::Grade;
using enum Reading;

/// For readings that the driver says it does not support. The first whose range holds the reading applies.
struct Hint {
  Reading first;
  Reading last;
  const char* text;
};

// clang-format off
constexpr auto hints = std::to_array<Hint>({
  {graphics_activity, cycles, "None, since GPM needs Hopper or later, or a GeForce of the 50 series"},
  {memory_temperature, memory_temperature, "None, since only HBM has a sensor"},
  {fan_speed, fan_speed, "None, since the card has no fan of its own"},
  {module_power, module_power, "None, since only a superchip has a module"},
  {pcie_throughput, pcie_throughput, "Without GPM, add --pcie-sample"},
  {nvlink_packets, nvlink_packets, "None, since only NVLink 5 counts packets"},
  {nvlink_links, nvlink_counts, "None, since the card has no NVLink, or its counters are not armed"},
  {fabric_state, fabric_healthy, "None, since the GPU is on no NVSwitch fabric"},
  {retired_pages, retirement_pending, "None, since only cards with ECC from before Ampere retire pages"},
  {remapped_rows, remap_failed, "None, since it needs ECC memory, Ampere or later, and MIG off"},
  {ecc_enabled, sram_threshold_exceeded, "If the card has ECC, `nvidia-smi -e 1` and a reset turn it on"},
  {vgpu_licensed, vgpu_licensed, "None, since only a vGPU has a licence"},
});
// clang-format on

/// These say that a GPU is of some kind or in some state, so most GPUs rightly lack them.
bool is_conditional(Reading reading) {
  return reading == utilization_suspect || (reading >= memory_unified && reading <= unified_memory_processes);
}

std::string fix_if_unsupported(const Gpu& gpu, Reading reading, const AgentConfig& config) {
  if (reading >= graphics_activity && reading <= cycles && !config.driver.use_gpm) return "Leave out --no-gpm";
  if (reading <= cycles && gpu.readings.get(mig_enabled) == 1.0)
    return "None, since under MIG only slices have a load, from Hopper on; see gpu_mig_*";
  const auto* hint =
      std::ranges::find_if(hints, [&](const Hint& one) { return reading >= one.first && reading <= one.last; });
  return hint != hints.end() ? hint->text : "None, since this card or driver does not have it";
}

std::string evidence_for(const Gpu& gpu, Reading reading) {
  const auto denial = std::ranges::find(gpu.denials, reading, &Denial::reading);
  if (denial != gpu.denials.end())
    return fmt::format("{} answered {}{}", denial->call, denial->answer,
                       denial->answer == "SUCCESS" ? ", with no value for it" : "");
  const bool of_links = reading >= nvlink_links && reading <= nvlink_counts;
  return of_links ? "nvmlDeviceGetFieldValues for field 91 and nvmlDeviceGetNvLinkState show no link"
                  : "not asked for, since this GPU's mode or a flag rules it out";
}

Finding explain(const Gpu& gpu, Reading reading, Absence absence, const AgentConfig& config) {
  const std::string evidence = evidence_for(gpu, reading);
  switch (absence) {
    case Absence::unsupported:
      return {note, "", evidence, fix_if_unsupported(gpu, reading, config)};
    case Absence::denied:
      return {reading == sram_threshold_exceeded ? note : problem, "", evidence,
              "Run as root. Under MIG, a container also needs to be privileged, with NVIDIA_MIG_MONITOR_DEVICES=all"};
    case Absence::pending:
      return {note, "", evidence, "Wait: the driver has no value yet"};
    case Absence::invalid:
      return {problem, "", evidence + " that can be true",
              "Try a newer driver, and please report it with `gpumeter record`"};
    case Absence::lost:
      return {problem, "", evidence, "Reset the GPU: gpumeter release -- nvidia-smi -r"};
    default:
      return {problem, "", evidence,
              "Look for an XID in `dmesg`, and stop any profiler. If it lasts, please report it"};
  }
}

/// Why a reading, or a part that the GPU should have, is absent; `none` if it is whole.
Absence absence_in(const Readings& readings, Reading reading) {
  const auto parts = readings.parts(reading);
  const auto missing = std::ranges::find_if_not(parts, &Readings::Entry::present);
  if (parts.empty()) return Absence::unsupported;
  return missing == parts.end() ? Absence::none : missing->absence;
}

}  // namespace

Findings examine_gpu(const Gpu& gpu, const AgentConfig& config) {
  Findings findings;
  const std::string answer = gpu.failed_answer.empty() ? " has not returned" : " answered " + gpu.failed_answer;
  const std::string evidence = gpu.failed_call.empty() ? "" : gpu.failed_call + answer;
  for (const Problem& one : gpu.health.problems)
    findings.push_back({problem, views::problem_text(one), evidence, "See `gpumeter health`"});
  if (gpu.state == GpuState::stalled && findings.empty())
    return {{problem, "No readings yet", evidence,
             "If it is only slow to attach, raise --timeout and run nvidia-persistenced"}};
  if (!gpu.up() && findings.empty())
    findings.push_back(
        {problem, fmt::format("No readings: {}", name_of(gpu.state)), evidence,
         "Check that this process may open the GPU's /dev/nvidia* file, and that nvidia-smi can read it"});
  if (!gpu.up()) return findings;

  unsigned served = 0;
  for (const auto& [name, reading] : native::plain_families()) {
    const Absence absence = absence_in(gpu.readings, reading);
    served += absence == Absence::none ? 1 : 0;
    if (absence == Absence::none || is_conditional(reading)) continue;
    Finding finding = explain(gpu, reading, absence, config);
    auto same = std::ranges::find_if(
        findings, [&](const Finding& other) { return other.evidence == finding.evidence && other.fix == finding.fix; });
    if (same == findings.end()) same = findings.insert(same, std::move(finding));
    same->what += fmt::format("{} {}", same->what.empty() ? "No" : ",", name);
  }
  findings.insert(findings.begin(), {ok, fmt::format("{} kinds of reading", served)});
  if (const Value shares = gpu.readings.get(process_shares); !shares) {
    findings.push_back(explain(gpu, process_shares, shares.error(), config));
    findings.back().what = "No load per process, so a shared GPU's busy time is unattributed";
  }
  if (!gpu.events_watched)
    findings.push_back(
        {note, "No XID events from NVML", "nvmlDeviceRegisterEvents took none", "Let gpumeter read the kernel's log"});
  return findings;
}

}  // namespace gpumeter::checks

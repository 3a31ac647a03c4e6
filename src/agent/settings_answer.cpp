#include "agent/settings_answer.hpp"

#include <ranges>

#include "base/text.hpp"
#include "model/scale.hpp"

namespace gpumeter {
namespace {

constexpr auto fillable = std::to_array<Slot>({Reading::utilization,
                                               Reading::memory_bandwidth,
                                               Reading::temperature,
                                               {Reading::clock, clock_part::graphics},
                                               {Reading::clock, clock_part::memory},
                                               Reading::memory_total,
                                               Reading::memory_used,
                                               Reading::memory_free});

/// Values by the attribute's name in lower case.
using Attributes = std::map<std::string, std::string>;

/// An entry is "Attribute 'NAME' (HOST:0[gpu:N]): VALUE". A value may wrap, and ends where the lines that describe it
/// begin. Entries for X screens have no [gpu:N].
std::map<unsigned, Attributes> read_entries(std::string_view text) {
  std::vector<std::string> entries;
  bool open = false;
  for (const std::string_view line : split(text, '\n')) {
    std::string_view words = trim(line);
    const bool begins = consume(words, "Attribute '");
    if (begins) entries.emplace_back();
    open = begins || (open && !words.empty() && !line.starts_with("    "));
    if (open) entries.back().append(words).append(" ");
  }
  std::map<unsigned, Attributes> gpus;
  for (const std::string& entry : entries) {
    const auto [name, rest] = cut(entry, "'");
    auto [target, value] = cut(rest, "):");
    const auto number = parse_number<unsigned>(cut(cut(target, "[gpu:").second, "]").first);
    value = trim(value);
    if (value.ends_with('.')) value.remove_suffix(1);
    if (number && *number < most_gpus) gpus[*number][lower_case(name)] = value;
  }
  return gpus;
}

Value number_in(std::string_view text) {
  const auto number = parse_number<int>(trim(text));
  return number ? Value(*number) : std::unexpected(Absence::unsupported);
}

/// From "graphics=17, memory=3".
Value share_of(std::string_view list, std::string_view engine) {
  for (const std::string_view item : split(list, ',')) {
    if (const auto [name, value] = cut(trim(item), "="); name == engine) return percent(number_in(value));
  }
  return std::unexpected(Absence::unsupported);
}

SettingsGpu interpret(Attributes attributes) {
  SettingsGpu gpu{.uuid = attributes["gpuuuid"]};
  const auto place = [&](const char* name) { return parse_number<unsigned>(attributes[name]); };
  if (place("pcibus") && place("pcidevice"))
    gpu.address = {place("pcidomain").value_or(0), *place("pcibus"), *place("pcidevice")};

  Readings& readings = gpu.readings;
  readings.set(Reading::utilization, share_of(attributes["gpuutilization"], "graphics"));
  readings.set(Reading::memory_bandwidth, share_of(attributes["gpuutilization"], "memory"));
  readings.set(Reading::temperature, number_in(attributes["gpucoretemp"]));
  const auto [core, memory] = cut(attributes["gpucurrentclockfreqs"], ",");
  readings.set({Reading::clock, clock_part::graphics}, mega(number_in(core)));
  readings.set({Reading::clock, clock_part::memory}, mega(number_in(memory)));
  const Value total = mebi(number_in(attributes["totaldedicatedgpumemory"]));
  const Value used = mebi(number_in(attributes["useddedicatedgpumemory"]));
  if (total == 0.0 || (total && used && *used > *total)) return gpu;
  readings.set(Reading::memory_total, total);
  readings.set(Reading::memory_used, used);
  if (total && used) readings.set(Reading::memory_free, *total - *used);
  return gpu;
}

/// Under MIG, and on a GPU that shares the host's memory, such readings are absent because they would mislead.
bool is_gap(const Readings& readings, const ReadingSet& asked, Slot slot) {
  return asked.has(slot) && readings.get(slot) == std::unexpected(Absence::unsupported) &&
         readings.get(Reading::mig_enabled) != 1.0 && readings.get(Reading::memory_unified) != 1.0;
}

bool is_same(const Identity& ours, unsigned number, const SettingsGpu& theirs) {
  if (!ours.uuid.empty() && !theirs.uuid.empty()) return ours.uuid == theirs.uuid;
  const auto address = PciAddress::parse(ours.pci_bus_id);
  return address && theirs.address ? address == theirs.address : ours.index == number;
}

}  // namespace

std::vector<std::string> settings_query(const std::string& display) {
  std::vector<std::string> words{"nvidia-settings", "-c", display};
  // A version gives up at the first name that it does not know, so the newer ones come last.
  for (const char* name : {"PCIBus", "PCIDevice", "PCIDomain", "GPUCoreTemp", "GPUCurrentClockFreqs",
                           "TotalDedicatedGPUMemory", "UsedDedicatedGPUMemory", "GpuUUID", "GPUUtilization"})
    words.insert(words.end(), {"-q", name});
  return words;
}

SettingsAnswer parse_settings(std::string_view text) {
  SettingsAnswer answer;
  for (auto& [number, attributes] : read_entries(text)) answer.emplace(number, interpret(std::move(attributes)));
  return answer;
}

bool has_gaps(const GpuSample& sample) {
  return sample.state == GpuState::up &&
         std::ranges::any_of(fillable, [&](Slot slot) { return is_gap(sample.readings, sample.asked, slot); });
}

void fill_gaps(Gpu& gpu, const SettingsAnswer& answer) {
  const auto found =
      std::ranges::find_if(answer, [&](const auto& one) { return is_same(gpu.identity, one.first, one.second); });
  if (found == answer.end() || !gpu.up()) return;
  for (const Slot slot : fillable) {
    if (is_gap(gpu.readings, gpu.asked, slot)) gpu.readings.set(slot, found->second.readings.get(slot));
  }
}

}  // namespace gpumeter

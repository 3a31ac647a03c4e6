#include "export/dcgm/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/text.hpp"

namespace gpumeter::dcgm {
namespace {

std::string hyphenated(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return std::isspace(c) != 0; }, ' ');
  auto words = split(name, ' ');
  std::erase(words, "");
  return fmt::format("{}", fmt::join(words, "-"));
}

}  // namespace

Labels Tail::text() const {
  Labels result;
  for (const auto& [name, value] : labels) {
    if (!attributes.contains(name)) result.add_even_if_empty(name, value);
  }
  for (const auto& [name, value] : attributes) result.add_even_if_empty(name, value);
  return result;
}

void Target::write(Exposition& out, double value) const {
  for (const Holder& holder : holders) out.sample({head, holder.text}, value);
}

void Target::write(Exposition& out, double value, const Tail& more) const {
  for (const Holder& holder : holders) {
    Tail tail = more;
    tail.labels.insert(holder.tail.labels.begin(), holder.tail.labels.end());
    tail.attributes.insert(holder.tail.attributes.begin(), holder.tail.attributes.end());
    out.sample({head, tail.text()}, value);
  }
}

Labels head_of(const Device& device, const Options& options) {
  const Identity& identity = device.gpu.identity;
  Labels head = Labels().add("gpu", identity.index).add(options.old_names ? "uuid" : "UUID", identity.uuid);
  if (!options.tkestack) head.add("pci_bus_id", identity.pci_bus_id);
  head.add("device", "nvidia" + std::to_string(identity.index));
  if (options.tkestack) return head;
  head.add("modelName", options.no_blanks_in_model ? hyphenated(identity.name) : identity.name);
  if (device.slice != nullptr)
    head.add("GPU_I_PROFILE", profile_of(*device.slice)).add("GPU_I_ID", device.slice->gpu_instance);
  if (!options.no_host) head.add(options.host_label, options.host.empty() ? device.snapshot.host : options.host);
  return head;
}

std::map<unsigned, const Slice*> slices_by_id(const Gpu& gpu) {
  std::vector<const Slice*> slices;
  slices.reserve(gpu.slices.size());
  for (const Slice& slice : gpu.slices) slices.push_back(&slice);
  // By profile, of which those with media engines or more memory were added last.
  double eighth = INFINITY;  // of the board's memory
  for (const Slice* slice : slices) {
    if (slice->compute_slices > 0) eighth = std::min(eighth, slice->size_bytes / std::bit_ceil(slice->compute_slices));
  }
  std::ranges::stable_sort(slices, {}, [&](const Slice* slice) {
    const bool double_memory = slice->compute_slices == 1 && slice->size_bytes > 1.5 * eighth;
    return std::tuple(double_memory, slice->profile.contains('+'), slice->compute_slices);
  });
  std::map<unsigned, const Slice*> by_id;
  const auto first = gpu.identity.index * static_cast<unsigned>(gpu.readings.get(Reading::mig_capacity).value_or(0));
  for (const Slice* slice : slices) by_id[first + static_cast<unsigned>(by_id.size())] = slice;
  return by_id;
}

Page::Page(const Snapshot& source, const Options& given, const Counters& counters)
    : snapshot(source), options(given), label_fields(counters.labels) {
  const Selection& chosen = options.selection;
  const bool flexible = !chosen.gpus && !chosen.slices;
  for (const Gpu& gpu : snapshot.gpus) {
    if (flexible ? gpu.slices.empty() : chosen.gpus && chosen.gpus->has(gpu.identity.index))
      targets.push_back(target_of({snapshot, gpu}));
    for (const auto& [id, slice] : slices_by_id(gpu)) {
      if (flexible || (chosen.slices && chosen.slices->has(id))) targets.push_back(target_of({snapshot, gpu, slice}));
    }
  }
}

std::vector<Target> Page::boards() const {
  std::vector<Target> whole;
  for (const Target& target : targets) {
    const Gpu& gpu = target.device.gpu;
    if (whole.empty() || &whole.back().device.gpu != &gpu) whole.push_back(target_of({snapshot, gpu}));
  }
  return whole;
}

Target Page::target_of(const Device& device) const {
  Target target{device, head_of(device, options), {}};
  for (const Counter& field : label_fields) {
    if (std::string text = field.text(device); !text.empty()) target.plain.labels[field.name] = std::move(text);
  }
  target.holders = holders_of(device, target.plain, options);
  return target;
}

}  // namespace gpumeter::dcgm

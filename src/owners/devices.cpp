#include "owners/devices.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>

#include "base/text.hpp"

namespace gpumeter::owners {
namespace {

/// "GPU-" or "MIG-" and 36 characters. HAMi appends its replica with a dash.
std::string uuid_in(std::string_view id) {
  constexpr std::size_t length = 40;
  const bool has_replica = id.size() > length && id[length] == '-' && parse_number<unsigned>(id.substr(length + 1));
  return valid_utf8(has_replica ? id.substr(0, length) : id);
}

/// GKE's "nvidia0", "nvidia0/vgpu1", "nvidia0/gi3" or "nvidia0/gi3/vgpu1", after "nvidia".
std::optional<DeviceId> parse_gke(std::string_view id) {
  auto [number, rest] = cut(id, "/");
  DeviceId device{.minor = parse_number<unsigned>(number)};
  if (consume(rest, "gi")) device.gpu_instance = parse_number<unsigned>(cut(rest, "/").first);
  return device.minor ? std::optional(device) : std::nullopt;
}

bool same_uuid(const std::string& a, const std::string& b) {
  return a.size() == b.size() && strcasecmp(a.c_str(), b.c_str()) == 0;
}

/// Bus ids have a fixed width and case, so they sort as text. Under MIG, Slurm numbers slices, in an unknown order.
std::optional<std::size_t> by_bus_order(unsigned order, std::span<const InventoryEntry> inventory) {
  const auto unplaceable = [](const InventoryEntry& gpu) { return gpu.sliced || gpu.identity.pci_bus_id.empty(); };
  if (std::ranges::any_of(inventory, unplaceable)) return std::nullopt;
  for (std::size_t i = 0; i < inventory.size(); ++i) {
    const auto before = [&](const InventoryEntry& other) {
      return other.identity.pci_bus_id < inventory[i].identity.pci_bus_id;
    };
    if (std::ranges::count_if(inventory, before) == order) return i;
  }
  return std::nullopt;
}

std::optional<Place> within(const DeviceId& device, std::size_t index, const InventoryEntry& gpu) {
  if (!device.gpu_instance && device.profile.empty()) return Place{index};
  const auto meant = [&](const Slice& slice) {
    std::string profile = slice.profile;
    std::erase(profile, '.');
    return device.gpu_instance ? slice.gpu_instance == device.gpu_instance : profile == device.profile;
  };
  if (std::ranges::count_if(gpu.slices, meant) != 1) return std::nullopt;
  return Place{index, std::ranges::find_if(gpu.slices, meant)->gpu_instance};
}

}  // namespace

std::string DeviceId::text() const {
  if (!unknown.empty()) return unknown;
  std::string words = uuid;
  if (minor) words = fmt::format("/dev/nvidia{}", *minor);
  if (bus_order) words = fmt::format("Slurm's GPU {}", *bus_order);
  if (gpu_instance) words += fmt::format(" instance {}", *gpu_instance);
  return profile.empty() ? words : fmt::format("{} slice {}", words, profile);
}

std::optional<DeviceId> parse_device_id(std::string_view id) {
  id = cut(id, "::").first;
  if (id.starts_with("MIG-GPU-")) {
    const auto [parent, instances] = cut(id.substr(4), "/");
    const auto instance = parse_number<unsigned>(cut(instances, "/").first);
    return instance ? DeviceId{.uuid = uuid_in(parent), .gpu_instance = instance} : DeviceId{.unknown = valid_utf8(id)};
  }
  if (id.starts_with("GPU-") || id.starts_with("MIG-")) return DeviceId{.uuid = uuid_in(id)};
  return consume(id, "nvidia") ? parse_gke(id) : std::nullopt;
}

DeviceId parse_dra_name(std::string_view name) {
  // "gpu-MINOR" or "gpu-MINOR-mig-PROFILE-PROFILEID-START"
  const auto words = split(name, '-');
  const bool whole = words.size() == 2;
  const bool slice = words.size() > 3 && words[2] == "mig";
  const auto minor = words[0] == "gpu" && (whole || slice) ? parse_number<unsigned>(words[1]) : std::nullopt;
  if (!minor) return {.unknown = valid_utf8(name)};
  return {.minor = minor, .profile = slice ? valid_utf8(words[3]) : ""};
}

std::optional<Place> locate(const DeviceId& device, std::span<const InventoryEntry> inventory) {
  if (device.bus_order) {
    const auto index = by_bus_order(*device.bus_order, inventory);
    return index ? std::optional(Place{*index}) : std::nullopt;
  }
  const auto is_it = [&](const std::string& uuid) { return !device.uuid.empty() && same_uuid(uuid, device.uuid); };
  for (std::size_t i = 0; i < inventory.size(); ++i) {
    const InventoryEntry& gpu = inventory[i];
    if (is_it(gpu.identity.uuid) || (device.minor && device.minor == gpu.identity.minor)) return within(device, i, gpu);
    for (const Slice& slice : gpu.slices) {
      if (std::ranges::any_of(slice.uuids, is_it)) return Place{i, slice.gpu_instance};
    }
  }
  return std::nullopt;
}

}  // namespace gpumeter::owners

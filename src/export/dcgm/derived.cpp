#include "export/dcgm/derived.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <ranges>

#include "base/text.hpp"

namespace gpumeter::dcgm {
namespace {

constexpr Value unsupported = std::unexpected(Absence::unsupported);

}  // namespace

std::string profile_of(const Slice& slice) {
  if (slice.compute_slices == 0) return std::string(cut(slice.profile, "+").first);
  return fmt::format("{}g.{}gb", slice.compute_slices, std::ceil(slice.size_bytes / (1U << 30U)));
}

std::string driver_version(const Device& device, Slot /*slot*/) { return device.snapshot.driver.version; }
std::string nvml_version(const Device& device, Slot /*slot*/) { return device.snapshot.driver.nvml_version; }
std::string process_name(const Device& /*device*/, Slot /*slot*/) { return valid_utf8(program_invocation_name); }
std::string text_reading(const Device& device, Slot slot) {
  return std::string(text_of(device.gpu.texts, slot.reading));
}

std::string device_name(const Device& device, Slot /*slot*/) {
  return device.slice != nullptr ? profile_of(*device.slice) : device.gpu.identity.name;
}

std::string device_uuid(const Device& device, Slot /*slot*/) {
  return device.slice != nullptr ? device.slice->uuids.front() : device.gpu.identity.uuid;
}

std::string brand_name(const Device& device, Slot slot) {
  constexpr auto brands =
      parts::names("Unknown", "Quadro", "Tesla", "NVS", "Grid", "GeForce", "Titan", "NVIDIA Virtual Applications",
                   "NVIDIA Virtual PC", "NVIDIA Virtual Compute Server", "NVIDIA RTX Virtual Workstation",
                   "NVIDIA vGaming", "Quadro RTX", "NVIDIA RTX", "NVIDIA", "GeForce RTX", "Titan RTX");
  const Value brand = device.read(slot);
  if (!brand) return "";
  return std::string(*brand < brands.size() ? brands.at(static_cast<std::size_t>(*brand)) : brands.front());
}

Value gpu_count(const Device& device, Slot /*slot*/) { return device.snapshot.driver.gpu_count; }
Value gpu_index(const Device& device, Slot /*slot*/) { return device.gpu.identity.index; }

Value cuda_version(const Device& device, Slot /*slot*/) {
  return device.snapshot.driver.cuda_number > 0 ? Value(device.snapshot.driver.cuda_number) : unsupported;
}

Value minor_number(const Device& device, Slot /*slot*/) {
  return device.gpu.identity.minor ? Value(*device.gpu.identity.minor) : unsupported;
}

Value compute_capability(const Device& device, Slot /*slot*/) {
  const auto [first, second] = cut(device.gpu.identity.compute_capability, ".");
  const auto major = parse_number<std::uint16_t>(first);
  const auto minor = parse_number<std::uint16_t>(second);
  return major && minor ? Value((*major * 65536.0) + *minor) : unsupported;
}

/// DCGM closes the gap that a removed mode left in NVML's numbers.
Value renumbered_compute_mode(const Device& device, Slot slot) {
  const Value mode = device.read(slot);
  if (mode == 1.0) return std::unexpected(Absence::invalid);
  return mode && *mode > 1 ? *mode - 1 : mode;
}

Value off_if_unsupported(const Device& device, Slot slot) {
  const Value value = device.read(slot);
  return value == unsupported && device.gpu.asked.has(slot) ? 0 : value;
}

Value mig_slices(const Device& device, Slot slot) {
  const Value enabled = off_if_unsupported(device, Reading::mig_enabled);
  return enabled == 1.0 ? device.read(slot) : enabled;
}

Value used_share(const Device& device, Slot slot) {
  const Value used = device.read(slot);
  const Value total = device.read(Reading::memory_total);
  if (!used || !total) return used ? total : used;
  const double usable = *total - device.read(Reading::memory_reserved).value_or(0);
  return usable > 0 ? Value(*used / usable) : std::unexpected(Absence::invalid);
}

Value last_xid(const Device& device, Slot /*slot*/) {
  for (const Tallies::Xid& xid : std::views::reverse(device.gpu.tallies.xids)) {
    if (concerns(xid, device)) return xid.code;
  }
  return std::unexpected(device.gpu.events_watched ? Absence::pending : Absence::unsupported);
}

Value both_directions(const Device& device, Slot slot) {
  const Value sent = device.read(slot);
  const Value received = device.read({slot.reading, slot.part + unsigned{direction::receive}});
  if (!sent || !received) return sent ? received : sent;
  return *sent + *received;
}

}  // namespace gpumeter::dcgm

#pragma once

// How schedulers name GPUs, and which of the node's they mean.

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/owner.hpp"

namespace gpumeter::owners {

/// One of `uuid`, `minor` and `bus_order` is set, or none if the id is not understood.
struct DeviceId {
  std::string uuid{};  ///< a GPU's or a MIG device's
  std::optional<unsigned> minor{};
  std::optional<unsigned> bus_order{};  ///< its place among the GPUs by PCI address

  std::optional<unsigned> gpu_instance{};
  std::string profile{};  ///< without its dot, where a slice is named only by that

  std::string unknown{};  ///< the id as it was given, if it is not understood

  auto operator<=>(const DeviceId&) const = default;
  std::string text() const;
};

/// Any device plugin's spelling, without its replica number. Nothing if it is not an NVIDIA GPU's.
std::optional<DeviceId> parse_device_id(std::string_view id);

/// The name of a device of the DRA driver, for when its ResourceSlice cannot be read.
DeviceId parse_dra_name(std::string_view name);

/// A scheduler's grant of one device. An empty `device` says that what the owner was given cannot be read.
struct Grant {
  OwnerPtr owner;
  DeviceId device;
  std::shared_ptr<const Terms> terms{};
};

struct InventoryEntry {
  const Identity& identity;
  std::span<const Slice> slices;
  bool sliced;
};

struct Place {
  std::size_t gpu = 0;  ///< in the inventory
  std::optional<unsigned> gpu_instance{};

  bool operator==(const Place&) const = default;
};

std::optional<Place> locate(const DeviceId& device, std::span<const InventoryEntry> inventory);

}  // namespace gpumeter::owners

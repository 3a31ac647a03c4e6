#pragma once

#include <array>
#include <span>

#include "export/exposition.hpp"
#include "model/scale.hpp"
#include "model/snapshot.hpp"

namespace gpumeter::dcgm {

struct Page;

/// A GPU, or one MIG slice of it.
struct Device {
  const Snapshot& snapshot;
  const Gpu& gpu;
  const Slice* slice = nullptr;

  std::optional<unsigned> gpu_instance() const {
    return slice != nullptr ? std::optional(slice->gpu_instance) : std::nullopt;
  }
  Value read(Slot slot) const { return slice != nullptr ? slice->readings.get(slot) : gpu.as_read(slot); }
};

/// Whose value a slice's series shows.
enum class OnSlice : std::uint8_t { parent, own, none };

enum class Format : std::uint8_t {
  integer,
  decimal,
  whole_decimal,  ///< truncated, yet spelt with decimals
};

/// Where a field's value comes from: `slot`, or one of the three functions.
struct Source {
  Slot slot{Reading::end};
  Scale unit{};
  Format format = Format::integer;
  unsigned step = 1;  ///< parts from one link or engine to the next
  std::span<const Reading> also{};

  Value (*number)(const Device& device, Slot slot) = nullptr;
  std::string (*text)(const Device& device, Slot slot) = nullptr;
  void (*write)(const Page& page, Exposition& out) = nullptr;
};

/// DCGM's id for a field, or for each link or engine of it.
struct Ids {
  unsigned first = 0;
  unsigned count = 1;
  unsigned step = 1;
  std::array<unsigned, 3> later{};  ///< links 6, 12 and 15 began new runs as they were added

  constexpr unsigned of(unsigned item) const {
    if (later[0] == 0 || item < 6) return first + (item * step);
    if (item < 12) return later[0] + item - 6;
    return item < 15 ? later[1] + item - 12 : later[2] + item - 15;
  }
};

struct Field {
  Ids ids;
  /// Separated by spaces. One that does not start with the tool's name stands after DCGM_FI_, and # is the link.
  std::string_view names;
  Source source;
  OnSlice on_slice = OnSlice::parent;
};

/// Every field that can be served.
std::span<const Field> fields();

constexpr unsigned xid_field = 230;

/// NVIDIA's title for an XID, which dashboards match on.
std::string_view xid_title(unsigned code);

/// "3g.40gb", from the slice's size. It can differ from the name that the driver gives the profile.
std::string profile_of(const Slice& slice);

/// Whether an XID concerns the device. One that names no slice concerns them all.
inline bool concerns(const Tallies::Xid& xid, const Device& device) {
  return !xid.gpu_instance || device.slice == nullptr || xid.gpu_instance == device.gpu_instance();
}

}  // namespace gpumeter::dcgm

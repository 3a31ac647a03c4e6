#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "model/parts.hpp"

namespace gpumeter {

enum class Reading : std::uint16_t {  // NOLINT(performance-enum-size): as wide as Part, and free to grow
#define READING(id, unit, axes, kind) id,
#include "model/readings.def"
#undef READING
  end
};

constexpr std::size_t reading_count = static_cast<std::size_t>(Reading::end);

/// A base unit, with the bounds outside which a value can only be junk from the driver.
struct Unit {
  std::string_view suffix;
  double least;
  double most;
  double fastest_rise = 0;  ///< per second, for meters
};

enum class Kind : std::uint8_t {
  gauge,
  meter,  ///< an amount that accrues; the agent carries it across the driver's resets
  tally,  ///< a count that is served as the driver has it, since its absolute value matters
};

struct ReadingInfo {
  std::string_view id;
  Unit unit;
  std::span<const Axis> axes;
  Kind kind;

  /// The id and the unit, as the JSON API has them: "power_watts".
  std::string name() const;
  constexpr unsigned part_count() const {
    unsigned count = 1;
    for (const Axis& axis : axes) count *= axis.size;
    return count;
  }
  bool plausible(double value) const { return value >= unit.least && value <= unit.most; }
};

const ReadingInfo& info(Reading reading);

struct Slot {
  Reading reading;
  Part part = 0;

  constexpr Slot(Reading which = {}, unsigned which_part = 0)  // NOLINT(*-explicit-*): most readings have one part
      : reading(which), part(static_cast<Part>(which_part)) {}
  auto operator<=>(const Slot&) const = default;
};

/// The readings, or the parts of them, that some output needs. The probe asks the driver for no others.
class ReadingSet {
 public:
  static constexpr std::size_t most_slots = 1152;

  void add(Reading reading);
  void add(Slot slot);

  /// Whether it has any part of `reading`.
  bool has(Reading reading) const { return readings_.test(static_cast<std::size_t>(reading)); }
  bool has(Slot slot) const;

  bool operator==(const ReadingSet&) const = default;

 private:
  std::bitset<reading_count> readings_;
  std::bitset<most_slots> slots_;
};

}  // namespace gpumeter

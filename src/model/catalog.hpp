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
  tally,  ///< a count of errors, which is served as the driver has it, since its absolute value matters
};

struct ReadingInfo {
  std::string_view id;
  Unit unit;
  std::span<const Axis> axes;
  Kind kind;

  /// The id and the unit, as the JSON API has them: "power_watts".
  std::string name() const;
  unsigned part_count() const;
  bool plausible(double value) const { return value >= unit.least && value <= unit.most; }
};

const ReadingInfo& info(Reading reading);

/// The readings that some output needs. The probe asks the driver for no others.
class ReadingSet {
 public:
  void add(Reading reading) { bits_.set(static_cast<std::size_t>(reading)); }
  bool has(Reading reading) const { return bits_.test(static_cast<std::size_t>(reading)); }

 private:
  std::bitset<reading_count> bits_;
};

}  // namespace gpumeter

#pragma once

#include "export/numbers.hpp"
#include "model/scale.hpp"

namespace gpumeter {

/// A reading as the older tools have it: a whole number of `unit`s. They ask the driver's first memory call, which
/// counts what is reserved as used.
inline std::optional<double> whole_number(const Readings& readings, Slot slot, Scale unit) {
  const Value value = readings.get(slot);
  if (!value) return std::nullopt;
  const bool used = slot.reading == Reading::memory_used;
  return truncated(unit.from_base(*value + (used ? readings.get(Reading::memory_reserved).value_or(0) : 0)));
}

}  // namespace gpumeter

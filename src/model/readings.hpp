#pragma once

#include <cstdint>
#include <expected>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "model/catalog.hpp"

namespace gpumeter {

/// Why a reading has no value.
enum class Absence : std::uint8_t {
  none,
  unsupported,  ///< not on this GPU, driver or mode
  denied,
  pending,  ///< it needs two samples, or the driver is not ready
  invalid,  ///< the driver answered with a value that cannot be true
  failed,
  lost,
  crashed,  ///< the call crashed the library and is left alone for a while
};

std::string_view name_of(Absence absence);

using Value = std::expected<double, Absence>;

inline std::optional<double> if_known(const Value& value) { return value ? std::optional(*value) : std::nullopt; }

/// The readings of one GPU, slice or unit: each a plausible value in base units, or the reason for its absence.
/// What the hardware does not support has no entry.
class Readings {
 public:
  struct Entry {
    Slot slot;
    Absence absence = Absence::none;
    double value = 0;

    bool present() const { return absence == Absence::none; }
  };

  Readings() = default;

  /// Takes entries that crossed a process boundary, if they are in order and within the catalog's bounds.
  static std::optional<Readings> from(std::vector<Entry> entries);

  /// Stores `value`, or `invalid` if it is outside its unit's bounds. Junk is dropped, never clamped.
  void set(Slot slot, Value value);

  /// Replaces each value with `change(entry)`.
  template <class Change>
  void transform(Change change) {
    for (Entry& entry : entries_) {
      if (entry.present()) entry.value = change(std::as_const(entry));
    }
  }

  template <class Test>
  void keep_if(Test test) {
    std::erase_if(entries_, [&](const Entry& entry) { return !test(entry.slot); });
  }

  /// Gives every part of `reading` the same absence.
  void set_absent(Reading reading, Absence absence);

  Value get(Slot slot) const;
  std::span<const Entry> parts(Reading reading) const;
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<Entry> entries_;  // sorted by slot
};

}  // namespace gpumeter

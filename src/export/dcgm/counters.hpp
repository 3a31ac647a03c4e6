#pragma once

// The counters file: which fields are served, and under what names.

#include <string>
#include <vector>

#include "base/result.hpp"
#include "export/dcgm/field.hpp"

namespace gpumeter::dcgm {

struct Counter {
  std::string name{};  ///< as the file spells it
  const Field* field = nullptr;
  unsigned item = 0;  ///< the link or engine
  MetricType type = MetricType::gauge;
  std::string help{};

  unsigned id() const { return field->ids.of(item); }
  Slot slot() const { return {field->source.slot.reading, field->source.slot.part + (item * field->source.step)}; }

  /// In the field's own unit.
  Value number(const Device& device) const;

  /// As a label's value; empty if it has none.
  std::string text(const Device& device) const;
  NumberStyle style() const;
};

struct Counters {
  std::vector<Counter> series{};  ///< by id
  std::vector<Counter> labels{};
  std::vector<std::string> beyond_nvml{};  ///< fields that only DCGM can give
};

constexpr std::size_t largest_counters_file = 1U << 20U;

/// `origin` names the file in a failure.
Result<Counters> parse_counters(std::string_view text, std::string_view origin);

struct BuiltInCounters {
  std::string_view name;
  std::string_view text;
};

/// The files in counters/.
std::span<const BuiltInCounters> built_in_counters();

}  // namespace gpumeter::dcgm

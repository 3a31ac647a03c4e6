#include "export/native/family.hpp"

#include <fmt/format.h>

namespace gpumeter::native {
namespace {

std::string describe(std::span<const Axis> axes) {
  std::vector<std::string> labels;
  for (const Axis& axis : axes) {
    labels.push_back(axis.names.empty() ? fmt::format("`{}`", axis.label)
                                        : fmt::format("`{}` = {}", axis.label, fmt::join(axis.names, ", ")));
  }
  return fmt::format("{}", fmt::join(labels, "; "));
}

/// The labels of each part, made when the part is first seen.
class PartLabels {
 public:
  std::string_view of(Slot slot) {
    if (known_.size() <= slot.part) known_.resize(slot.part + 1U);
    std::string& text = known_[slot.part];
    if (text.empty() && !info(slot.reading).axes.empty()) {
      Labels labels;
      for (const auto& [name, value] : coordinates(info(slot.reading).axes, slot.part)) labels.add(name, value);
      text = labels;
    }
    return text;
  }

 private:
  std::vector<std::string> known_;
};

}  // namespace

Family reading_family(std::vector<Page::LabelledReadings> Page::* holders, std::string_view name, Reading reading,
                      std::string_view help, PartFilter filter) {
  auto write = [=, part_labels = PartLabels()](const Page& page, Exposition& out) mutable {
    for (const auto& [readings, labels] : page.*holders) {
      if (filter.serves_any != nullptr && !filter.serves_any(readings)) continue;
      for (const Readings::Entry& entry : readings.parts(reading)) {
        if (!entry.present() || (filter.serves != nullptr && !filter.serves(readings, entry.slot.part))) continue;
        out.sample({labels, part_labels.of(entry.slot)}, entry.value);
      }
    }
  };
  return {name, describe(info(reading).axes), help, std::move(write), {reading}};
}

}  // namespace gpumeter::native

#include "model/readings.hpp"

#include <algorithm>

namespace gpumeter {

std::string_view name_of(Absence absence) {
  constexpr auto names =
      parts::names("none", "unsupported", "denied", "pending", "invalid", "failed", "lost", "crashed");
  return names.at(static_cast<std::size_t>(absence));
}

std::optional<Readings> Readings::from(std::vector<Entry> entries) {
  const auto sound = [](const Entry& entry) {
    if (entry.slot.reading >= Reading::end || entry.absence > Absence::crashed) return false;
    const ReadingInfo& about = info(entry.slot.reading);
    return entry.slot.part < about.part_count() && (!entry.present() || about.plausible(entry.value));
  };
  const bool ascending = std::ranges::adjacent_find(entries, std::greater_equal{}, &Entry::slot) == entries.end();
  if (!ascending || !std::ranges::all_of(entries, sound)) return std::nullopt;
  Readings readings;
  readings.entries_ = std::move(entries);
  return readings;
}

void Readings::set(Slot slot, Value value) {
  if (value && !info(slot.reading).plausible(*value)) value = std::unexpected(Absence::invalid);
  const Entry entry{slot, value ? Absence::none : value.error(), value.value_or(0)};
  const auto place = std::ranges::lower_bound(entries_, slot, {}, &Entry::slot);
  const bool exists = place != entries_.end() && place->slot == slot;
  if (entry.absence == Absence::unsupported) {
    if (exists) entries_.erase(place);
  } else if (exists) {
    *place = entry;
  } else {
    entries_.insert(place, entry);
  }
}

void Readings::set_absent(Reading reading, Absence absence) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.slot.reading == reading; });
  set(reading, std::unexpected(absence));
}

Value Readings::get(Slot slot) const {
  const auto place = std::ranges::lower_bound(entries_, slot, {}, &Entry::slot);
  if (place == entries_.end() || place->slot != slot) return std::unexpected(Absence::unsupported);
  if (!place->present()) return std::unexpected(place->absence);
  return place->value;
}

std::span<const Readings::Entry> Readings::parts(Reading reading) const {
  return std::ranges::equal_range(entries_, reading, {}, [](const Entry& entry) { return entry.slot.reading; });
}

}  // namespace gpumeter

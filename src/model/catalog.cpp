#include "model/catalog.hpp"

#include <algorithm>
#include <array>
#include <ranges>

namespace gpumeter {
namespace {

// The upper bounds leave room for any card to come, yet exclude the sentinels that drivers and DCGM use.
namespace units {
constexpr Unit ratio{"ratio", 0, 1};
constexpr Unit open_ratio{"ratio", 0, 3};  // a fan's target can exceed 100%
constexpr Unit flag{"", 0, 1};
constexpr Unit level{"", 0, 31};  // P-state 32 means unknown
constexpr Unit count{"", 0, 4e18, 2e10};
constexpr Unit cycles{"", 0, 1.8e19};
constexpr Unit per_second{"per_second", 0, 2e10};
constexpr Unit text{"", 0, 0};  // the words are kept beside the readings
constexpr Unit seconds{"seconds", 0, 4e9, 2};
constexpr Unit bytes{"bytes", 0, 1e14};
constexpr Unit traffic_bytes{"bytes", 0, 4e21, 5e11};
constexpr Unit bytes_per_second{"bytes_per_second", 0, 1e13};
constexpr Unit celsius{"celsius", -60, 200};
constexpr Unit degrees{"celsius", -200, 200};  // a difference of temperatures
constexpr Unit watts{"watts", 0, 2e4};
constexpr Unit joules{"joules", 0, 1e13, watts.most};
constexpr Unit hertz{"hertz", 0, 1e11};
constexpr Unit rpm{"rpm", 0, 1e5};
constexpr Unit amperes{"amperes", 0, 1e4};
constexpr Unit volts{"volts", 0, 1e4};
}  // namespace units

constexpr std::array<ReadingInfo, reading_count> catalog{{
#define READING(id, unit, axes, kind) {#id, units::unit, parts::axes, Kind::kind},
#include "model/readings.def"
#undef READING
}};

constexpr auto first_slots = [] {
  std::array<unsigned, reading_count + 1> firsts{};
  for (std::size_t i = 0; i < reading_count; ++i) firsts.at(i + 1) = firsts.at(i) + catalog.at(i).part_count();
  return firsts;
}();
static_assert(first_slots.back() <= ReadingSet::most_slots);

std::size_t number_of(Slot slot) { return first_slots.at(static_cast<std::size_t>(slot.reading)) + slot.part; }

}  // namespace

const ReadingInfo& info(Reading reading) { return catalog.at(static_cast<std::size_t>(reading)); }

std::string ReadingInfo::name() const {
  std::string name(id);
  if (!unit.suffix.empty()) name.append("_").append(unit.suffix);
  return name;
}

void ReadingSet::add(Reading reading) {
  for (unsigned part = 0; part < info(reading).part_count(); ++part) add({reading, part});
}

void ReadingSet::add(Slot slot) {
  readings_.set(static_cast<std::size_t>(slot.reading));
  slots_.set(number_of(slot));
}

bool ReadingSet::has(Slot slot) const { return slots_.test(number_of(slot)); }

std::vector<std::pair<std::string_view, std::string>> coordinates(std::span<const Axis> axes, Part part) {
  std::vector<std::pair<std::string_view, std::string>> result;
  unsigned rest = part;
  for (const Axis& axis : std::views::reverse(axes)) {
    const unsigned position = rest % axis.size;
    rest /= axis.size;
    result.emplace_back(axis.label, axis.names.empty() ? std::to_string(position) : std::string(axis.names[position]));
  }
  std::ranges::reverse(result);
  return result;
}

}  // namespace gpumeter

#include "export/netdata/protocol.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "base/shortened.hpp"
#include "base/text.hpp"

namespace gpumeter::netdata {
namespace {

constexpr std::size_t longest_name = 190;
constexpr std::size_t longest_title = 2000;

/// The protocol has no escapes, and Netdata's dashboard puts names into HTML as they are.
std::string as_word(std::string_view text, std::size_t longest) {
  std::string word(shortened(printable(text), longest));
  for (char& c : word) c = std::string_view("'\"\\<>&`").contains(c) ? '_' : c;
  return word;
}

}  // namespace

std::string Conversation::update(std::span<const Chart> charts, Seconds now) {
  std::string text;
  const auto out = std::back_inserter(text);
  known_.resize(charts.size());
  for (unsigned place = 0; place < charts.size(); ++place) {
    const Chart& chart = charts[place];
    Known& known = known_[place];
    declare(chart, known, first_priority_ + place, now, text);
    const auto before = std::exchange(known.updated_at, chart.dimensions.empty() ? std::nullopt : std::optional(now));
    if (chart.dimensions.empty()) continue;
    fmt::format_to(out, "BEGIN {}", chart.id);
    if (before) fmt::format_to(out, " {}", std::llround((now - *before) * 1e6));
    text += '\n';
    for (const Dimension& one : chart.dimensions)
      text.append("SET ").append(one.id).append(" = ").append(fmt::format_int(std::llround(one.value)).c_str()) += '\n';
    text += "END\n";
  }
  return text;
}

void Conversation::declare(const Chart& chart, Known& known, unsigned priority, Seconds now, std::string& out) const {
  std::string changes;
  for (const Dimension& one : chart.dimensions) {
    const auto [place, is_new] = known.dimensions.try_emplace(one.id);
    Known::Line& line = place->second;
    line.seen_at = now;
    if (!is_new) continue;
    line.declaration =
        fmt::format("DIMENSION {} '{}' absolute 1 {}", one.id, as_word(one.name, longest_name), one.divisor);
    changes.append(line.declaration).append("\n");
  }
  std::erase_if(known.dimensions, [&](const auto& entry) {
    const bool gone = now - entry.second.seen_at > patience;
    if (gone) changes.append(entry.second.declaration).append(" obsolete\n");
    return gone;
  });
  const bool retitled = !chart.dimensions.empty() && std::exchange(known.title, chart.title) != chart.title;
  if (changes.empty() && !retitled) return;
  out += fmt::format("CHART {} '' '{}' '{}' '{}' '{}' {} {} {} '{}' nv.plugin nv\n{}", chart.id,
                     as_word(known.title, longest_title), chart.units, chart.family, chart.context, chart.type,
                     priority, update_every_, known.dimensions.empty() ? "obsolete" : "", changes);
}

}  // namespace gpumeter::netdata

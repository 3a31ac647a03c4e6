#include <algorithm>

#include "base/text.hpp"
#include "export/dcgm/options.hpp"

namespace gpumeter::dcgm {

bool Selection::Ids::has(unsigned id) const {
  return ranges.empty() ||
         std::ranges::any_of(ranges, [&](const auto& range) { return id >= range.first && id <= range.second; });
}

Result<Selection> Selection::parse(std::string_view text) {
  Selection selection;
  if (text == "f") return selection;
  for (const std::string_view part : split(text, '+')) {
    const auto [letter, list] = cut(part, ":");
    auto& chosen = letter == "g" ? selection.gpus : selection.slices;
    if ((letter != "g" && letter != "i") || chosen)
      return failure("write f, g, i or g+i; g and i take ids, as in g:0,2-4");
    Ids& ids = chosen.emplace(Ids{});
    if (!part.contains(':')) continue;
    for (const std::string_view range : split(list, ',')) {
      const auto [low, high] = cut(trim(range), "-");
      const auto first = parse_number<unsigned>(low);
      const auto last = range.contains('-') ? parse_number<unsigned>(high) : first;
      if (!first || !last || *last < *first) return failure("`{}` is not an id or a range such as 2-4", range);
      ids.ranges.emplace_back(*first, *last);
    }
  }
  return selection;
}

}  // namespace gpumeter::dcgm

#include "views/top/headings.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpumeter::views::tui {

std::vector<unsigned> share_out(std::span<const Heading> headings, unsigned width) {
  constexpr unsigned steps = 40;
  std::vector<unsigned> widths(headings.size());
  unsigned left = width + 1;
  bool full = false;
  for (unsigned step = 0; step < steps; ++step) {
    for (std::size_t i = 0; i < headings.size(); ++i) {
      const Heading& heading = headings[i];
      if (heading.shown_at == step && heading.width > 0) {
        full = full || heading.width >= left;
        widths[i] = full ? 0 : heading.width;
        left -= full ? 0 : heading.width + 1;
      }
      if (heading.grown_at == step && widths[i] > 0) {
        const unsigned more = std::min(left, less(heading.widest, widths[i]));
        widths[i] += more;
        left -= more;
      }
    }
  }
  return widths;
}

void Cursor::settle(std::size_t count, std::size_t height) {
  height = std::max<std::size_t>(height, 1);
  row = std::min(row, std::max<std::size_t>(count, 1) - 1);
  top = std::clamp(std::min(top, count - std::min(count, height)), row + 1 - std::min(row + 1, height), row);
}

Line gutter(bool selected, unsigned width) {
  Line line(width);
  line.repeat(selected ? "▸" : " ", 1, Tone::strong);
  return line;
}

Line with_position(const Line& titles, std::size_t top, std::size_t height, std::size_t count) {
  if (count <= height || height == 0) return titles;
  const std::string position = fmt::format(" {}-{}/{}", top + 1, std::min(top + height, count), count);
  Line start(less(titles.width(), position.size()));
  start.add(titles).pad_to(start.width());
  return Line(titles.width()).add(start).add(position, Tone::strong);
}

}  // namespace gpumeter::views::tui

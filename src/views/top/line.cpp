#include "views/top/line.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace gpumeter::views::tui {
namespace {

constexpr unsigned tile_gap = 2;

/// More than any screen has room for, so that a huge name costs no more than a long one.
constexpr std::size_t longest_text = 8192;

std::string safe(std::string_view text) { return printable(text.substr(0, longest_text)); }

}  // namespace

std::string& Line::tail(Tone tone, bool marked) {
  if (spans_.empty() || spans_.back().tone != tone || spans_.back().marked != marked)
    spans_.push_back({"", tone, marked});
  return spans_.back().text;
}

Line& Line::add(std::string_view text, Tone tone) {
  if (text.empty() || room() == 0) return *this;
  const std::string shown = fitted(safe(text), room(), "…");
  used_ += columns_of(shown);
  tail(tone) += shown;
  return *this;
}

Line& Line::add(const Line& part) {
  if (part.used_ > room()) {
    for (const Span& span : part.spans_) add(span.text, span.tone);
    return *this;
  }
  for (const Span& span : part.spans_) tail(span.tone, span.marked) += span.text;
  used_ += part.used_;
  return *this;
}

Line& Line::add_right(const Line& part) { return part.used_ <= room() ? pad_to(width_ - part.used_).add(part) : *this; }

Line& Line::field(const Cell& cell, unsigned width, bool right) {
  Line part(std::min(width, room()));
  part.add(cell);
  const unsigned end = used_ + part.width_;
  return pad_to(right ? end - part.used_ : 0).add(part).pad_to(end);
}

Line& Line::repeat(std::string_view glyph, unsigned count, Tone tone) {
  count = std::min(count, room());
  if (count == 0) return *this;
  std::string& text = tail(tone);
  for (unsigned i = 0; i < count; ++i) text += glyph;
  used_ += count;
  return *this;
}

Line& Line::mark() {
  for (Span& span : spans_) span = {std::move(span.text), Tone::plain, true};
  return *this;
}

void append(Lines& lines, Lines more) { std::ranges::move(more, std::back_inserter(lines)); }

Lines paragraph(const Cell& cell, unsigned width, unsigned indent, const Cell& label) {
  Lines lines;
  for (const std::string& piece : wrapped(safe(cell.text), less(width, indent))) {
    const Cell lead = lines.empty() ? label : Cell{};
    lines.emplace_back(width).field(lead, indent).add(piece, cell.tone);
  }
  return lines;
}

Line rule(std::string_view title, unsigned width) {
  Line line(width);
  line.add("── ", Tone::faint).add(title, Tone::strong).repeat(" ", 1).repeat("─", width, Tone::faint);
  return line;
}

unsigned tile_width(unsigned width, unsigned count) { return less((width + tile_gap) / count, tile_gap); }

Line side_by_side(std::span<const Line> tiles, unsigned width) {
  Line line(width);
  unsigned start = 0;
  for (const Line& tile : tiles) {
    line.pad_to(start).add(tile);
    start += tile.width() + tile_gap;
  }
  return line;
}

Lines grid(std::span<const Line> tiles, unsigned count, unsigned width) {
  Lines lines;
  for (std::size_t first = 0; first < tiles.size(); first += count)
    lines.push_back(side_by_side(tiles.subspan(first, std::min<std::size_t>(count, tiles.size() - first)), width));
  return lines;
}

}  // namespace gpumeter::views::tui

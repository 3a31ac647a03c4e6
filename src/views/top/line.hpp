#pragma once

#include <span>

#include "views/table.hpp"

namespace gpumeter::views::tui {

struct Size {
  unsigned width = 0;
  unsigned height = 0;
};

/// What is left of `whole`, or nothing.
constexpr unsigned less(unsigned whole, std::size_t taken) {
  return taken < whole ? whole - static_cast<unsigned>(taken) : 0;
}

/// One row of the screen. It never outgrows its width, and it holds only printable text.
class Line {
 public:
  struct Span {
    std::string text;
    Tone tone = Tone::plain;
    bool marked = false;

    bool operator==(const Span&) const = default;
  };

  explicit Line(unsigned width) : width_(width) {}

  /// Takes untrusted text, and cuts it to the room that is left.
  Line& add(std::string_view text, Tone tone = Tone::plain);
  Line& add(const Cell& cell) { return add(cell.text, cell.tone); }
  Line& add(const Line& part);

  /// Adds it at the right edge, if there is room for all of it.
  Line& add_right(const Line& part);

  /// Takes exactly `width` columns.
  Line& field(const Cell& cell, unsigned width, bool right = false);

  /// `glyph` is our own, and one column wide.
  Line& repeat(std::string_view glyph, unsigned count, Tone tone = Tone::plain);
  Line& pad_to(unsigned column) { return repeat(" ", less(column, used_)); }

  /// Highlights all that it has so far.
  Line& mark();

  unsigned width() const { return width_; }
  unsigned used() const { return used_; }
  unsigned room() const { return width_ - used_; }
  const std::vector<Span>& spans() const { return spans_; }

  bool operator==(const Line&) const = default;

 private:
  std::string& tail(Tone tone, bool marked = false);

  unsigned width_;
  unsigned used_ = 0;
  std::vector<Span> spans_;
};

using Lines = std::vector<Line>;

void append(Lines& lines, Lines more);

/// Untrusted text, wrapped. `label` stands before it, in the first `indent` columns.
Lines paragraph(const Cell& cell, unsigned width, unsigned indent = 0, const Cell& label = {});

/// "── title ───────".
Line rule(std::string_view title, unsigned width);

/// The width of each of `count` tiles that share a row.
unsigned tile_width(unsigned width, unsigned count);
Line side_by_side(std::span<const Line> tiles, unsigned width);

/// Tiles in rows of `count`.
Lines grid(std::span<const Line> tiles, unsigned count, unsigned width);

}  // namespace gpumeter::views::tui

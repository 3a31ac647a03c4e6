#pragma once

#include "model/history.hpp"
#include "views/top/line.hpp"

namespace gpumeter::views::tui {

/// `share` is from 0 to 1. Where it is unknown the bar is blank, not empty.
void add_bar(Line& line, std::optional<double> share, unsigned width, Tone tone);

/// One column, as high as `share`; a dot where that is unknown.
void add_level(Line& line, std::optional<double> share, Tone tone);

/// One series of a GPU's history, a value for each column; NaN where there is none.
using Trace = std::vector<double>;

struct Period {
  Seconds end;
  Seconds per_column;
  unsigned columns;
};

/// `series` is one of History's names.
Trace trace_of(std::span<const History::Track> tracks, const Identity& gpu, std::string_view series, Period period);

/// An area chart, from 0 to `most`.
Lines plot(const Trace& trace, double most, unsigned height, Tone tone);

}  // namespace gpumeter::views::tui

#include "views/top/charts.hpp"

#include <cmath>

namespace gpumeter::views::tui {
namespace {

constexpr auto eighths = parts::names(" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█");

/// Anything above 0 takes at least one step.
unsigned steps_for(double share, unsigned steps) {
  return share > 0 ? std::max(static_cast<unsigned>(std::lround(std::min(share, 1.0) * steps)), std::min(steps, 1U))
                   : 0;
}

/// The lowest cell of a column, which tells 0 from unknown.
void add_foot(Line& line, std::optional<unsigned> level, Tone tone) {
  line.repeat(level ? eighths.at(std::clamp(*level, 1U, 8U)) : "·", 1, level > 0U ? tone : Tone::faint);
}

/// A column of one row stops short of the row above.
constexpr unsigned highest_level = 7;

}  // namespace

void add_bar(Line& line, std::optional<double> share, unsigned width, Tone tone) {
  // What reads as 0% gets no mark.
  const unsigned filled = share >= 0.005 ? steps_for(*share, width) : 0;
  line.repeat("■", filled, tone).repeat(share ? "─" : " ", width - filled, Tone::faint);
}

void add_level(Line& line, std::optional<double> share, Tone tone) {
  add_foot(line, share ? std::optional(steps_for(*share, highest_level)) : std::nullopt, tone);
}

Trace trace_of(std::span<const History::Track> tracks, const Identity& gpu, std::string_view series, Period period) {
  // A sample stands for the time since the one before it, unless some were missed.
  constexpr Seconds longest_cover = 2.5;
  Trace sums(period.columns, NAN);
  const auto track = std::ranges::find_if(tracks, [&](const History::Track& one) {
    return one.uuid == gpu.uuid && (!gpu.uuid.empty() || one.index == gpu.index);
  });
  if (track == tracks.end()) return sums;
  const auto place = static_cast<std::size_t>(std::ranges::find(History::series, series) - History::series.begin());
  // Columns begin at whole multiples of their span, so that the past does not shimmer as it moves.
  const auto column_at = [&](Seconds time) {
    return std::floor(time / period.per_column) - std::floor(period.end / period.per_column) + period.columns - 1;
  };
  std::vector<unsigned> counts(period.columns);
  Seconds former = 0;
  for (const History::Point& point : track->points) {
    const double value = point.values.at(place);
    const double last = column_at(point.time);
    const double first = point.time - former <= longest_cover ? std::min(column_at(former) + 1, last) : last;
    former = point.time;
    if (std::isnan(value) || last < 0 || point.time > period.end) continue;
    for (auto column = static_cast<std::size_t>(std::max(first, 0.0)); column <= static_cast<std::size_t>(last);
         ++column)
      sums[column] = counts[column]++ == 0 ? value : sums[column] + value;
  }
  for (std::size_t column = 0; column < sums.size(); ++column) sums[column] /= std::max(counts[column], 1U);
  return sums;
}

Lines plot(const Trace& trace, double most, unsigned height, Tone tone) {
  Lines lines(height, Line(static_cast<unsigned>(trace.size())));
  for (const double value : trace) {
    const double share = most > 0 ? value / most : 0;
    const unsigned level = steps_for(share, height == 1 ? highest_level : 8 * height);
    for (unsigned row = 1; row < height; ++row)
      lines[height - 1 - row].repeat(eighths.at(std::min(less(level, 8UL * row), 8U)), 1, tone);
    if (height > 0) add_foot(lines.back(), std::isnan(value) ? std::nullopt : std::optional(level), tone);
  }
  return lines;
}

}  // namespace gpumeter::views::tui

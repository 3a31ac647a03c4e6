#include "views/top/host_load.hpp"

#include <fmt/core.h>

#include "views/top/charts.hpp"
#include "views/top/meters.hpp"
#include "views/words.hpp"

namespace gpumeter::views::tui {
namespace {

using Cores = std::span<const std::optional<double>>;

constexpr unsigned narrowest_bar = 15;
constexpr unsigned widest_bar = 28;

/// A core that is offline has no figure, and does not count.
std::optional<double> mean_of(Cores cores) {
  std::optional<double> sum;
  for (const auto& core : cores) add_if_known(sum, core);
  const auto known = std::ranges::count_if(cores, [](const auto& core) { return core.has_value(); });
  return sum ? std::optional(*sum / static_cast<double>(known)) : std::nullopt;
}

std::size_t rows_for(std::size_t count, std::size_t across) { return (count + across - 1) / across; }

Lines core_bars(Cores cores, unsigned across, unsigned width) {
  const auto digits = static_cast<unsigned>(std::to_string(cores.size() - 1).size());
  Lines tiles;
  for (const auto& core : cores) {
    const Cell number{std::to_string(tiles.size()), Tone::faint};
    Line& tile = tiles.emplace_back(std::min(tile_width(width, across), widest_bar));
    tile.field(number, digits, true).field(measure_ratio(core).cell, 5, true).repeat(" ", 1);
    add_bar(tile, core, tile.room(), Tone::busy);
  }
  return grid(tiles, across, width);
}

Lines core_levels(Cores cores, Size room) {
  constexpr unsigned legend = 12;
  const bool fit = cores.size() <= std::size_t{room.width} * room.height;
  const unsigned width = fit ? room.width : less(room.width, legend);
  if (width == 0) return {};
  const std::size_t together = rows_for(cores.size(), std::size_t{width} * room.height);
  const std::size_t columns = rows_for(cores.size(), together);
  const std::size_t across = rows_for(columns, rows_for(columns, width));
  Lines lines;
  for (std::size_t column = 0; column < columns; ++column) {
    if (column % across == 0) lines.emplace_back(room.width);
    const Cores rest = cores.subspan(column * together);
    add_level(lines.back(), mean_of(rest.first(std::min(together, rest.size()))), Tone::busy);
  }
  if (together > 1) lines.back().add(fmt::format(" {} a column", together), Tone::faint);
  return lines;
}

Lines core_lines(Cores cores, Size room) {
  if (cores.empty() || room.width == 0 || room.height == 0) return {};
  const auto across =
      static_cast<unsigned>(std::min<std::size_t>((room.width + 2) / (narrowest_bar + 2), cores.size()));
  const bool bars_fit = across > 0 && rows_for(cores.size(), across) <= room.height;
  return bars_fit ? core_bars(cores, across, room.width) : core_levels(cores, room);
}

Measure host_memory(const HostLoad& load) {
  const auto& [cores, total, available] = load;
  return total && available ? measure_memory(std::max(*total - *available, 0.0), total) : Measure{};
}

}  // namespace

Line load_summary(const HostLoad& load, unsigned width) {
  Line line(width);
  line.add("CPU ", Tone::faint).field(measure_ratio(mean_of(load.cores)).cell, 4);
  line.add("  RAM ", Tone::faint).field(host_memory(load).cell, 11);
  return line;
}

Lines load_lines(const HostLoad& load, Size room) {
  // With many rows the cores start below the summary, and otherwise beside it.
  constexpr unsigned most_beside = 3;
  Lines lines{load_summary(load, room.width)};
  if (room.height > most_beside) {
    append(lines, core_lines(load.cores, {room.width, room.height - 1}));
    return lines;
  }
  const unsigned indent = lines.front().used() + 2;
  const Lines cores = core_lines(load.cores, {less(room.width, indent), room.height});
  lines.resize(std::max<std::size_t>(cores.size(), 1), Line(room.width));
  for (std::size_t row = 0; row < cores.size(); ++row) lines[row].pad_to(indent).add(cores[row]);
  return lines;
}

Lines host_card(const Watched& host, Size room) {
  const SnapshotPtr& snapshot = host.view.snapshot;
  Lines lines{rule(host.view.name + (snapshot ? versions_text(snapshot->driver) : ""), room.width)};
  if (const Cell trouble = host.trouble(); !trouble.text.empty()) append(lines, paragraph(trouble, room.width));
  if (!snapshot) return lines;
  for (const Cell& note : host.gaps()) append(lines, paragraph(note, room.width));
  append(lines, load_lines(snapshot->host_load, {room.width, less(room.height, lines.size())}));
  return lines;
}

}  // namespace gpumeter::views::tui

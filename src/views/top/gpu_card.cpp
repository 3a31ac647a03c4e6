#include "views/top/gpu_card.hpp"

#include <fmt/core.h>

#include <cmath>

#include "views/format.hpp"
#include "views/summary.hpp"
#include "views/top/charts.hpp"
#include "views/top/meters.hpp"
#include "views/words.hpp"

namespace gpumeter::views::tui {
namespace {

struct Gauge {
  Meter meter;
  std::string_view label;
  std::string_view series{};  ///< in the History; empty if it has no graph
  std::string (*text)(double) = percent_text;
};

std::string watts_text(double watts) { return fmt::format("{:.0f}W", watts); }
std::string heat_text(double celsius) { return heat_cell(celsius, true).text; }

constexpr std::array<Gauge, 11> all_gauges{{
    {Meter::load, "Load", "utilization_ratio"},
    {Meter::memory, "Memory", "memory_used_bytes", bytes_text},
    {Meter::power, "Power", "power_watts", watts_text},
    {Meter::temperature, "Temp", "temperature_celsius", heat_text},
    {Meter::bus, "Mem bus", "memory_bandwidth_ratio"},
    {Meter::sm, "SM", "sm_activity_ratio"},
    {Meter::tensor, "Tensor", "tensor_activity_ratio"},
    {Meter::encoder, "Encoder"},
    {Meter::decoder, "Decoder"},
    {Meter::nvlink, "NVLink", "nvlink_bytes_per_second", rate_text},
    {Meter::pcie, "PCIe", "pcie_bytes_per_second", rate_text},
}};

constexpr unsigned label_width = 8;

/// With the throttling there are twelve tiles, and these fill every row.
unsigned gauges_across(unsigned width) {
  if (width >= 190) return 6;
  if (width >= 130) return 4;
  return std::clamp((width + 2) / 27, 1U, 3U);
}

Line gauge_tile(const Gauge& gauge, const Gpu& gpu, unsigned width, unsigned figure_width) {
  Line tile(width);
  tile.field({std::string(gauge.label), Tone::faint}, label_width);
  if (gauge.meter >= Meter::nvlink) {
    const auto traffic = traffic_of(gauge.meter, gpu.readings);
    if (!traffic) return tile.add(unknown);
    return tile.add("↑", Tone::faint)
        .add(rate_text(traffic->first))
        .add(" ↓", Tone::faint)
        .add(rate_text(traffic->second));
  }
  const Measure value = measure(gauge.meter, gpu);
  tile.field(value.cell, figure_width, true).repeat(" ", 1);
  add_bar(tile, value.share, tile.room(), value.tone);
  return tile;
}

Cell throttling_cell(const Gpu& gpu) {
  if (std::string reasons = throttling_of(gpu.readings); !reasons.empty()) return {std::move(reasons), Tone::warning};
  const bool known = std::ranges::any_of(gpu.readings.parts(Reading::throttled), &Readings::Entry::present);
  return known ? Cell{"no", Tone::faint} : unknown;
}

Lines graph(const Gauge& gauge, const Measure& now, const Trace& trace, Seconds span, unsigned height) {
  double peak = 0;
  for (const double value : trace) peak = std::fmax(peak, value);
  const double most = std::max(now.most.value_or(0), peak);
  Line title(static_cast<unsigned>(trace.size()));
  title.add(gauge.label, Tone::strong).add(" ").add(now.cell).add(" ");
  const std::string scale = most > 0 ? fmt::format("0-{}, ", gauge.text(most)) : "";
  Lines lines{title.add_right(Line(title.width()).add(scale + duration_text(span), Tone::faint))};
  append(lines, plot(trace, most, height - 1, now.tone));
  return lines;
}

unsigned graphs_across(unsigned width) { return std::clamp((width + 2) / 40, 1U, 4U); }

Lines graph_rows(const Watched& host, const Gpu& gpu, bool whole, Size each_row, std::size_t most_rows) {
  const auto tracks = host.history.tracks();
  const unsigned across = graphs_across(each_row.width);
  const unsigned width = std::max(tile_width(each_row.width, across), 1U);
  const Period period{host.view.snapshot->taken_at, whole ? std::max(History::window / width, 1.0) : 1, width};
  std::vector<Lines> drawn;
  for (const Gauge& gauge : all_gauges) {
    if (gauge.series.empty() || drawn.size() >= most_rows * across) continue;
    const Trace trace = trace_of(tracks, gpu.identity, gauge.series, period);
    if (std::ranges::all_of(trace, [](double value) { return std::isnan(value); })) continue;
    drawn.push_back(
        graph(gauge, measure(gauge.meter, gpu), trace, std::round(period.per_column * width), each_row.height));
  }
  Lines lines;
  for (std::size_t first = 0; first < drawn.size(); first += across) {
    for (unsigned row = 0; row < each_row.height; ++row) {
      Lines tiles;
      for (std::size_t i = first; i < std::min(first + across, drawn.size()); ++i)
        tiles.push_back(std::move(drawn[i][row]));
      lines.push_back(side_by_side(tiles, each_row.width));
    }
  }
  return lines;
}

}  // namespace

Line gpu_title(const Watched& host, const Gpu& gpu, bool several, unsigned width) {
  std::string title = fmt::format("{}GPU {}  {}", several ? host.view.name + "  " : "", gpu.identity.index,
                                  short_name(gpu.identity.name));
  if (!gpu.up()) title += fmt::format("  {}", name_of(gpu.state));
  return rule(title, width);
}

Lines gauges(const Gpu& gpu, unsigned width) {
  const unsigned across = gauges_across(width);
  // The figures in one column of tiles are as wide as its widest may be.
  std::vector<unsigned> figure_widths(across, 5);
  figure_widths.at(2 % across) = 9;
  figure_widths.at(1 % across) = 11;
  Lines tiles;
  for (const Gauge& gauge : all_gauges)
    tiles.push_back(gauge_tile(gauge, gpu, tile_width(width, across), figure_widths[tiles.size() % across]));
  tiles.emplace_back(tile_width(width, across)).add("Throttled ", Tone::faint).add(throttling_cell(gpu));
  return grid(tiles, across, width);
}

unsigned gauges_height(unsigned width) { return (all_gauges.size() + 1) / gauges_across(width); }

Lines graphs(const Watched& host, const Gpu& gpu, bool whole, Size room) {
  constexpr unsigned good_height = 5;
  if (room.height < lowest_graph) return {};
  const unsigned rows = std::clamp(room.height / good_height, 1U, 2U);
  return graph_rows(host, gpu, whole, {room.width, room.height / rows}, rows);
}

Lines all_graphs(const Watched& host, const Gpu& gpu, bool whole, Size room) {
  const unsigned rows = (History::series.size() - 1) / graphs_across(room.width) + 1;
  return graph_rows(host, gpu, whole, {room.width, std::clamp(room.height / rows, 5U, 12U)}, rows);
}

}  // namespace gpumeter::views::tui

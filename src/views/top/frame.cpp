#include "views/top/frame.hpp"

#include "base/text.hpp"
#include "views/top/gpu_notes.hpp"
#include "views/top/host_load.hpp"
#include "views/top/overview.hpp"
#include "views/top/pages.hpp"
#include "views/top/signalling.hpp"
#include "views/words.hpp"

namespace gpumeter::views::tui {
namespace {

void add_badge(Line& line, const std::string& text) {
  line.add(Line(line.room()).add(" " + text + " ").mark()).repeat(" ", 1);
}

/// What must not be missed stands first, where no long name can push it out.
Line title_line(const State& state) {
  const unsigned width = state.size.width;
  Census census;
  std::size_t simulated = 0;
  std::size_t silent = 0;
  for (const Watched& host : state.cluster) {
    census.add(host);
    simulated += host.view.snapshot && host.view.snapshot->driver.simulated ? 1 : 0;
    silent += host.view.problem.empty() ? 0 : 1;
  }
  Line line(width);
  if (state.paused) add_badge(line, "PAUSED");
  if (simulated > 0) add_badge(line, state.several() ? fmt::format("{} SIMULATED", simulated) : "SIMULATED");
  const HostView& first = state.cluster.front().view;
  line.add(Line(width / 3).add(state.several() ? counted(state.cluster.size(), "host") : first.name, Tone::strong));
  auto counts = census.cells();
  if (silent > 0) counts.insert(counts.begin(), {fmt::format("{} unreachable", silent), Tone::bad});
  add_list(line.repeat(" ", 2), counts);
  if (!state.several() && first.snapshot)
    line.add_right(Line(width).add(versions_text(first.snapshot->driver), Tone::faint));
  return line;
}

Lines header(const State& state) {
  constexpr unsigned lines_for_each = 16;
  Lines lines{title_line(state)};
  const SnapshotPtr& snapshot = state.cluster.front().view.snapshot;
  const unsigned height = std::clamp(state.size.height / lines_for_each, 1U, 3U);
  if (!state.several() && snapshot && state.page == Page::overview && state.size.height >= 10)
    append(lines, load_lines(snapshot->host_load, {state.size.width, height}));
  return lines;
}

using Hints = std::vector<std::pair<std::string_view, std::string_view>>;

Hints hints_for(const State& state) {
  Hints hints{{"?", "help"}, {"q", "quit"}};
  const auto add = [&](const Hints& more) { hints.insert(hints.end(), more.begin(), more.end()); };
  if (state.page == Page::overview) {
    add({{"Tab", state.on_processes ? "GPUs" : "processes"}, {"Enter", "details"}});
    if (state.on_processes) add({{"k", "signal"}});
    if (!state.on_processes && (state.depth != Depth::slices || state.chosen_depth || state.several()))
      add({{"+-", "fold"}});
    add({{"/", "filter"},
         {"g", "group"},
         {"←→", "sort"},
         {"r", "reverse"},
         {"c", "cores"},
         {"t", "time span"},
         {"Space", "pause"}});
    return hints;
  }
  add({{"Esc", "back"}, {"↑↓", "scroll"}});
  if (state.page == Page::gpu) add({{"←→", "next GPU"}, {"t", "time span"}});
  if (state.page == Page::process) add({{"k", "signal"}});
  return hints;
}

Lines footer(const State& state) {
  const unsigned width = state.size.width;
  if (state.question) return question_lines(*state.question, width);
  if (!state.message.text.empty()) return paragraph(state.message, width);
  Line line(width);
  const std::string& filter = state.arrangement.filter;
  if (state.typing_filter) {
    line.add("Filter: ", Tone::strong).add(filter).add(Line(1).repeat(" ", 1).mark());
    return {line.add_right(Line(width).add("Enter keeps it, Esc clears it", Tone::faint))};
  }
  if (!filter.empty() && state.page == Page::overview) line.add("Filter: " + filter, Tone::warning).add("  ");
  for (const auto& [key, meaning] : hints_for(state)) {
    if (columns_of(key) + 1 + meaning.size() > line.room()) break;
    line.add(key, Tone::strong).repeat(" ", 1).add(meaning, Tone::faint).repeat(" ", 2);
  }
  return {line};
}

Lines scrolled(Lines lines, unsigned& scroll, unsigned height, Line& last_line) {
  scroll = std::min(scroll, less(static_cast<unsigned>(lines.size()), height));
  last_line = with_position(last_line, scroll, height, lines.size());
  lines.erase(lines.begin(), lines.begin() + scroll);
  return lines;
}

}  // namespace

Lines frame(State& state) {
  constexpr Size smallest{20, 7};
  const Size size = state.size;
  const bool too_small = size.width < smallest.width || size.height < smallest.height;
  if (state.question) state.question->seen = !too_small;
  if (too_small) return paragraph({"Too small; q quits"}, size.width);
  if (state.cluster.empty()) return {};

  Lines lines = header(state);
  Lines bottom = footer(state);
  bottom.resize(std::min<std::size_t>(bottom.size(), 2), Line(0));
  // A second line at the bottom covers the page, which would otherwise shift.
  const Size room{size.width, less(size.height, lines.size() + 1)};
  append(lines, state.page == Page::overview
                    ? overview(state, room)
                    : scrolled(page_lines(state, room), state.scroll, room.height, bottom.back()));
  lines.resize(size.height - bottom.size(), Line(0));
  append(lines, std::move(bottom));
  return lines;
}

}  // namespace gpumeter::views::tui

#include "views/top/overview.hpp"

#include "views/top/gpu_card.hpp"
#include "views/top/host_load.hpp"

namespace gpumeter::views::tui {
namespace {

struct Heights {
  unsigned gpus;
  unsigned card;
  unsigned rule;
  unsigned processes;
};

/// Every GPU comes first, then some processes, then the card. The focused table gets more when not all can fit.
Heights share_height(const State& state, Size room) {
  constexpr unsigned fewest_lines = 4;
  constexpr unsigned usual_lines = 7;
  constexpr unsigned highest_graphs = 26;
  const auto lines_for = [&](std::size_t rows) {
    return static_cast<unsigned>(std::min<std::size_t>(rows + 1, room.height));
  };
  const unsigned for_gpus = state.gpus.rows.empty() ? 0 : lines_for(state.gpus.rows.size());
  const unsigned for_processes = lines_for(std::max<std::size_t>(state.processes.rows.size(), 1));

  const unsigned half = (room.height + 1) / 2;
  const unsigned reserved =
      std::min(for_processes, state.on_processes ? half : std::min(fewest_lines, room.height / 2));
  unsigned gpus = std::min(for_gpus, room.height - reserved);
  // A list that must scroll anyway leaves more to the rest.
  if (gpus + fewest_lines < for_gpus)
    gpus = std::min(gpus, less(room.height, std::min(for_processes, room.height / 3)));
  const unsigned rule = room.height - gpus > 2 * usual_lines ? 1 : 0;
  const unsigned rest = room.height - gpus - rule;

  const unsigned wanted = std::max(for_processes, std::min(usual_lines, rest / 3));
  const unsigned share =
      state.on_processes ? std::max(2 * rest / 3, 2 * usual_lines) : std::max(2 * rest / 5, usual_lines);
  const unsigned spare = less(rest, std::min(wanted, share));
  const unsigned bars = 1 + gauges_height(room.width);
  unsigned card = spare >= bars ? bars : 0;
  if (spare >= bars + lowest_graph) card = std::min(spare, bars + highest_graphs);
  return {gpus, card, rule, rest - card};
}

Lines card(const State& state, Size room) {
  const GpuRow subject = state.subject();
  if (room.height == 0 || subject.id.host == nullptr) return {};
  const Watched& host = *subject.id.host;
  if (subject.gpu != nullptr) {
    Lines lines{gpu_title(host, *subject.gpu, state.several(), room.width)};
    append(lines, gauges(*subject.gpu, room.width));
    append(lines, graphs(host, *subject.gpu, state.whole_history, {room.width, less(room.height, lines.size())}));
    return lines;
  }
  return host_card(host, room);
}

/// What is wrong with the one host.
Lines notice(const Watched& host, unsigned width) {
  const Cell trouble = host.trouble();
  if (trouble.text.empty()) return {};
  Lines lines = paragraph(trouble, width);
  const DriverState driver = host.view.snapshot ? host.view.snapshot->driver.state : DriverState::starting;
  if (driver == DriverState::no_library || driver == DriverState::not_loaded)
    append(lines, paragraph({"It is tried again every few seconds. To look around without a GPU, add --demo"}, width));
  return lines;
}

}  // namespace

Lines overview(State& state, Size room) {
  Lines lines;
  if (!state.several()) lines = notice(state.cluster.front(), room.width);
  if (state.gpus.rows.empty()) return lines;
  lines.resize(std::min<std::size_t>(lines.size(), room.height / 4), Line(0));

  const Heights heights = share_height(state, {room.width, less(room.height, lines.size())});
  const auto settle = [](auto& pane, unsigned height) {
    pane.height = less(height, 1);
    pane.cursor.settle(pane.rows.size(), pane.height);
  };
  settle(state.gpus, heights.gpus);
  settle(state.processes, heights.processes);
  append(lines, gpu_table(state.gpus.rows, state.gpus.cursor, !state.on_processes, {room.width, heights.gpus}));
  append(lines, card(state, {room.width, heights.card}));
  lines.resize(room.height - heights.processes - heights.rule, Line(0));
  if (heights.rule > 0)
    lines.push_back(rule(state.arrangement.grouping == Grouping::none ? "Processes" : "Owners", room.width));
  append(lines, process_table(state.processes.rows, state.arrangement, state.processes.cursor, state.on_processes,
                              {room.width, heights.processes}));
  return lines;
}

}  // namespace gpumeter::views::tui

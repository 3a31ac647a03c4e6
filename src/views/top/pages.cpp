#include "views/top/pages.hpp"

#include "base/text.hpp"
#include "views/format.hpp"
#include "views/top/facts.hpp"
#include "views/top/gpu_card.hpp"
#include "views/top/host_load.hpp"
#include "views/top/input.hpp"
#include "views/words.hpp"

namespace gpumeter::views::tui {
namespace {

/// It is left out if it has nothing.
void add_section(Lines& lines, std::string_view title, Lines content, unsigned width) {
  if (content.empty()) return;
  lines.push_back(rule(title, width));
  append(lines, std::move(content));
}

Lines whole_table(const GpuRows& rows, unsigned width) {
  return gpu_table(rows, {.row = rows.size()}, false, {width, static_cast<unsigned>(rows.size()) + 1});
}

Lines host_page(const Watched& host, Size room) {
  constexpr unsigned any_height = 10000;
  Lines lines = host_card(host, {room.width, any_height});
  GpuRows rows;
  add_gpu_rows(host, Depth::slices, rows);
  add_section(lines, "GPUs", whole_table(rows, room.width), room.width);
  return lines;
}

Lines gpu_page(const State& state, Size room) {
  const Watched& host = *state.page_of.host;
  const auto gpus = host.gpus();
  const auto gpu = std::ranges::find(gpus, *state.page_of.gpu, [](const Gpu& one) { return one.identity.index; });
  if (gpu == gpus.end()) return host_page(host, room);

  const unsigned width = room.width;
  Lines lines{gpu_title(host, *gpu, state.several(), width)};
  for (const Problem& problem : gpu->health.problems) append(lines, paragraph(problem_note(problem), width));
  append(lines, gauges(*gpu, width));
  add_section(lines, "XIDs", fact_lines(xid_facts(*gpu, host.view.snapshot->taken_at), width), width);
  add_section(lines, "Slices", whole_table(slice_rows(host, *gpu), width), width);
  Facts owners;
  for (const Workload* holder : all_holders(*gpu)) {
    const std::string slice = holder->gpu_instance ? device_text(gpu->identity.index, holder->gpu_instance) + " " : "";
    owners.push_back({slice + owner_text(holder->owner->name), account_of(*holder)});
  }
  add_section(lines, "Owners", fact_lines(owners, width), width);
  Lines board = fact_lines(board_facts(*gpu), width);
  const Size left{width, less(room.height, lines.size() + board.size() + 2)};
  add_section(lines, "History", all_graphs(host, *gpu, state.whole_history, left), width);
  add_section(lines, "Board", std::move(board), width);
  return lines;
}

Lines process_page(const State& state, unsigned width) {
  const auto& rows = state.processes.rows;
  const auto row = std::ranges::find(rows, state.page_of, &ProcessRow::id);
  if (row == rows.end()) return paragraph({"It is no longer listed", Tone::warning}, width);
  Facts figures;
  for (const ProcessColumn& column : process_columns()) {
    if (state.arrangement.has(column) && column.heading.title != "OWNER")
      figures.push_back({std::string(column.heading.title), column.cell(*row)});
  }
  Facts accounts;
  for (const auto& [host, gpu, workload] : row->holdings) {
    const std::string place = "GPU " + device_text(gpu->identity.index, workload->gpu_instance);
    accounts.push_back({state.several() ? host->view.name + " " + place : place, account_of(*workload)});
  }
  Lines lines;
  add_section(lines, row->process != nullptr ? "Process" : "In all", fact_lines(figures, width), width);
  add_section(lines, "Owner", fact_lines(owner_facts(*row->owner), width), width);
  add_section(lines, "The owner's use", fact_lines(accounts, width), width);
  return lines;
}

Lines help_page(unsigned width) {
  constexpr unsigned indent = 9;
  Lines lines{rule("Keys", width)};
  const auto explain = [&](std::string_view label, std::string_view meaning) {
    if (!meaning.empty())
      append(lines, paragraph({std::string(meaning)}, width, indent, {std::string(trim(label)), Tone::strong}));
  };
  for (const Binding& binding : bindings()) explain(binding.label, binding.meaning);
  lines.push_back(rule("GPUs", width));
  for (const Heading& heading : gpu_headings()) explain(heading.title, heading.meaning);
  lines.push_back(rule("Processes", width));
  for (const ProcessColumn& column : process_columns()) explain(column.heading.title, column.heading.meaning);
  lines.push_back(rule("Signs", width));
  explain("- ·", "Not known, which is not the same as 0");
  explain("▁▄▇", "The load of each core, GPU or slice; × is a GPU that is down or unfit");
  explain("G M K", "Binary multiples of bytes");
  return lines;
}

}  // namespace

Lines page_lines(const State& state, Size room) {
  switch (state.page) {
    case Page::gpu:
      return gpu_page(state, room);
    case Page::host:
      return host_page(*state.page_of.host, room);
    case Page::process:
      return process_page(state, room.width);
    default:
      return help_page(room.width);
  }
}

}  // namespace gpumeter::views::tui

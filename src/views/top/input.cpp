#include "views/top/input.hpp"

#include "views/top/signalling.hpp"

namespace gpumeter::views::tui {
namespace {

constexpr std::size_t longest_filter = 200;
constexpr unsigned last_row = 1U << 30U;

unsigned moved(std::size_t row, Key key, unsigned page) {
  if (key == key::home || key == key::end) return key == key::home ? 0 : last_row;
  const unsigned step = key == key::up || key == key::down ? 1 : std::max(page, 1U);
  const auto from = static_cast<unsigned>(row);
  return key == key::up || key == key::page_up ? less(from, step) : std::min(from + step, last_row);
}

void move(State& state, Key key) {
  const auto within = [&](auto& pane) { pane.select(moved(pane.cursor.row, key, pane.height)); };
  if (state.page != Page::overview) {
    state.scroll = moved(state.scroll, key, less(state.size.height, 3));
  } else {
    state.on_processes ? within(state.processes) : within(state.gpus);
  }
}

void turn_to(State& state, Page page, RowId about = {}) {
  state.page = state.page == page ? Page::overview : page;
  state.page_of = std::move(about);
  state.scroll = 0;
}

void open_details(State& state, Key /*key*/) {
  if (state.page != Page::overview) return turn_to(state, Page::overview);
  if (!state.on_processes) {
    const GpuRow subject = state.subject();
    if (subject.id.host != nullptr) turn_to(state, subject.gpu != nullptr ? Page::gpu : Page::host, subject.id);
  } else if (const ProcessRow* row = state.processes.selected()) {
    state.processes.chosen = row->id;
    turn_to(state, Page::process, row->id);
  }
}

void open_host(State& state, Key /*key*/) {
  const Watched* host =
      state.page_of.host != nullptr && state.page != Page::overview ? state.page_of.host : state.subject().id.host;
  if (host != nullptr) turn_to(state, Page::host, {host});
}

void go_back(State& state, Key /*key*/) {
  if (state.page == Page::overview) state.arrangement.filter.clear();
  state.page = Page::overview;
}

void show_next_gpu(State& state, bool forwards) {
  std::vector<RowId> all;
  for (const Watched& host : state.cluster) {
    for (const Gpu& gpu : host.gpus()) all.push_back({&host, gpu.identity.index});
  }
  if (all.empty()) return;
  const auto place = static_cast<std::size_t>(std::ranges::find(all, state.page_of) - all.begin());
  state.page_of = all[(place + (forwards ? 1 : all.size() - 1)) % all.size()];
  state.gpus.find(state.page_of);
}

/// A new order is read from its top.
void rewind(State& state) {
  state.page = Page::overview;
  state.processes.cursor = {};
  state.processes.chosen.reset();
}

void go_sideways(State& state, Key key) {
  const bool forwards = key == key::right || key == '>';
  if (state.page == Page::gpu) show_next_gpu(state, forwards);
  if (state.page != Page::overview) return;
  state.arrangement.sort_by_next(forwards);
  rewind(state);
}

void reverse(State& state, Key /*key*/) {
  state.arrangement.reversed = !state.arrangement.reversed;
  rewind(state);
}

void regroup(State& state, Key /*key*/) {
  Arrangement& arrangement = state.arrangement;
  arrangement.grouping = static_cast<Grouping>((static_cast<unsigned>(arrangement.grouping) + 1) % 3);
  if (!arrangement.has(*arrangement.sorted_by)) arrangement.sort_by_next(false);
  rewind(state);
}

void start_filter(State& state, Key /*key*/) {
  state.typing_filter = state.on_processes = true;
  rewind(state);
}

void edit_filter(State& state, Key key) {
  std::string& filter = state.arrangement.filter;
  if (key == key::escape || key == 'U' - '@') filter.clear();
  if (key == key::backspace) {
    while (filter.size() > 1 && (filter.back() & 0xC0) == 0x80) filter.pop_back();
    if (!filter.empty()) filter.pop_back();
  } else if (key >= ' ' && key < key::up && filter.size() < longest_filter) {
    filter += static_cast<char>(key);
  }
  state.typing_filter = key != key::escape && key != key::enter && key != key::up && key != key::down;
}

void fold(State& state, Key key) {
  const auto sliced = [](const Watched& host) {
    return std::ranges::any_of(host.gpus(), [](const Gpu& gpu) { return !gpu.slices.empty(); });
  };
  const int deepest = static_cast<int>(std::ranges::any_of(state.cluster, sliced) ? Depth::slices : Depth::gpus);
  const int shallowest = static_cast<int>(state.several() ? Depth::hosts : Depth::gpus);
  const int now = std::min(static_cast<int>(state.depth), deepest);
  state.chosen_depth = state.depth = static_cast<Depth>(std::clamp(now + (key == '-' ? -1 : 1), shallowest, deepest));
  state.gpus.select(state.gpus.cursor.row);
}

// clang-format off
constexpr std::array<Binding, 15> all_bindings{{
    {"↑ ↓", "Move or scroll; so do PgUp, PgDn, Home and End",
     {key::up, key::down, key::page_up, key::page_down, key::home, key::end}, move},
    {"Tab", "Change between the GPUs and the processes", {key::tab},
     [](State& state, Key) { state.on_processes = !state.on_processes; state.page = Page::overview; }},
    {"Enter", "Show all about the selected GPU, host, process or owner", {key::enter}, open_details},
    {"Esc", "Go back, or clear the filter", {key::escape}, go_back},
    {"← →", "Sort by another column; on a GPU's page, go to the next GPU", {key::left, key::right, '<', '>'},
     go_sideways},
    {"r", "Reverse the order", {'r'}, reverse},
    {"/", "Filter by words, which must all match; gpu:3 or user:guest looks in one column", {'/'}, start_filter},
    {"g", "Group by owner, then show owners only, then processes again", {'g'}, regroup},
    {"k", "Send the selected process a signal, after asking", {'k'}, [](State& state, Key) { ask_to_signal(state); }},
    {"+ -", "Unfold or fold hosts and MIG slices", {'+', '=', '-'}, fold},
    {"c", "Show the host, with every CPU core", {'c'}, open_host},
    {"t", "Let the graphs span five minutes, or a second for each column", {'t'},
     [](State& state, Key) { state.whole_history = !state.whole_history; }},
    {"Space", "Pause, or go on", {' '}, [](State& state, Key) { state.paused = !state.paused; }},
    {"?", "Show this help", {'?', 'h'}, [](State& state, Key) { turn_to(state, Page::help); }},
    {"q", "Quit", {'q'}, [](State& state, Key) { state.quitting = true; }},
}};
// clang-format on

void press(State& state, Key key) {
  state.message = {};
  if (state.question) return answer(state, key);
  if (state.typing_filter) return edit_filter(state, key);
  for (const Binding& binding : all_bindings) {
    if (key != 0 && std::ranges::contains(binding.keys, key)) binding.act(state, key);
  }
}

}  // namespace

std::span<const Binding> bindings() { return all_bindings; }

void press(State& state, std::span<const Key> keys) {
  auto applied = std::pair(state.arrangement, state.depth);
  for (const Key& key : keys) {
    press(state, key);
    // The next key acts on the rows that this one has made, unless it only adds to the filter.
    const bool more_typing = state.typing_filter && &key != &keys.back();
    if (more_typing || applied == std::pair(state.arrangement, state.depth)) continue;
    state.make_rows();
    applied = {state.arrangement, state.depth};
  }
}

}  // namespace gpumeter::views::tui

#pragma once

// All that top knows and all that its user has chosen.

#include "views/top/gpu_table.hpp"
#include "views/top/process_table.hpp"
#include "views/top/target.hpp"

namespace gpumeter::views::tui {

enum class Page : std::uint8_t { overview, gpu, host, process, help };

/// A table whose selection stays with what it showed, however the rows change.
template <class Row>
struct Pane {
  std::vector<Row> rows{};
  Cursor cursor{};
  std::optional<RowId> chosen{};  ///< until the user chooses, the selection keeps its place instead
  unsigned height = 1;            ///< the rows that were last in view

  const Row* selected() const { return cursor.row < rows.size() ? &rows[cursor.row] : nullptr; }

  void select(std::size_t row) {
    cursor.row = row;
    cursor.settle(rows.size(), height);
    if (selected() != nullptr) chosen = selected()->id;
  }

  /// Returns false if no row is `id`.
  bool find(const RowId& id) {
    const auto found = std::ranges::find(rows, id, &Row::id);
    if (found != rows.end()) select(static_cast<std::size_t>(found - rows.begin()));
    return found != rows.end();
  }
};

/// A signal that awaits its confirmation.
struct Question {
  Target target;
  std::uint32_t pid;
  std::string who;
  std::size_t choice = 0;
  bool seen = false;  ///< a yes that was typed or pasted ahead of the question does not count
};

struct State {
  explicit State(const FeedOptions& options)
      : procfs_given(!options.host.procfs.empty()), arrangement{.several = !options.agents.empty()} {}

  void take(Hosts hosts);

  /// Rows point into the hosts' Snapshots, so they are made anew after any change.
  void make_rows();

  bool several() const { return arrangement.several; }

  /// The host, and the GPU if any, that the focused table's selection is on.
  GpuRow subject() const;

  bool procfs_given;
  Size size{};
  Cluster cluster;
  CommandLines command_lines;

  Pane<GpuRow> gpus;
  Pane<ProcessRow> processes;
  bool on_processes = false;
  std::optional<Depth> chosen_depth;
  Depth depth = Depth::slices;
  Arrangement arrangement;
  bool whole_history = false;
  bool paused = false;

  Page page = Page::overview;
  RowId page_of{};  ///< the host, GPU, process or owner that the page is about
  unsigned scroll = 0;
  bool typing_filter = false;
  std::optional<Question> question;
  Cell message{};  ///< until the next key
  bool quitting = false;
};

}  // namespace gpumeter::views::tui

#include "views/top/state.hpp"

namespace gpumeter::views::tui {
namespace {

/// The deepest that suits the screen. Slices unfold if all fit, and hosts fold if their GPUs would fill several
/// screens.
Depth depth_for(const State& state) {
  constexpr unsigned other_lines = 8;
  constexpr std::size_t most_screens = 3;
  std::size_t rows = state.several() ? state.cluster.size() : 0;
  std::size_t slices = 0;
  for (const Watched& host : state.cluster) {
    rows += host.gpus().size();
    for (const Gpu& gpu : host.gpus()) slices += gpu.slices.size();
  }
  const unsigned room = less(state.size.height, other_lines);
  if (rows + slices <= room) return Depth::slices;
  return state.cluster.size() > 1 && rows > most_screens * room ? Depth::hosts : Depth::gpus;
}

}  // namespace

void State::take(Hosts hosts) {
  cluster.resize(hosts.size());
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    cluster[i].take(std::move(hosts[i]), paused);
    command_lines.follow(cluster[i].view);
  }
  make_rows();
}

void State::make_rows() {
  depth = chosen_depth.value_or(depth_for(*this));
  gpus.rows = gpu_rows(cluster, several(), depth);
  // What has been folded away, or has gone, leaves the selection on what it was part of.
  if (const auto id = gpus.chosen; id && !gpus.find(*id) && !gpus.find({id->host, id->gpu})) gpus.find({id->host});
  gpus.cursor.settle(gpus.rows.size(), gpus.height);

  processes.rows = arranged_rows(cluster, command_lines, arrangement);
  if (const auto id = processes.chosen; id && !processes.find(*id)) processes.chosen.reset();
  processes.cursor.settle(processes.rows.size(), processes.height);
}

GpuRow State::subject() const {
  if (const ProcessRow* row = on_processes ? processes.selected() : nullptr) {
    if (row->process != nullptr) return {{row->id.host, row->id.gpu}, row->gpu};
    for (const Holding& first : row->holdings) return {{first.host, first.gpu->identity.index}, first.gpu};
  }
  if (const GpuRow* row = gpus.selected()) return {{row->id.host, row->id.gpu}, row->gpu};
  return {{cluster.empty() ? nullptr : &cluster.front()}};
}

}  // namespace gpumeter::views::tui

#include "views/top/gpu_rows.hpp"

#include "views/words.hpp"

namespace gpumeter::views::tui {

GpuRows slice_rows(const Watched& host, const Gpu& gpu) {
  GpuRows rows;
  for (const Slice& slice : gpu.slices) rows.push_back({{&host, gpu.identity.index, slice.gpu_instance}, &gpu, &slice});
  return rows;
}

void add_gpu_rows(const Watched& host, Depth depth, GpuRows& rows) {
  for (const Gpu& gpu : host.gpus()) {
    RowId id{&host, gpu.identity.index};
    rows.push_back({id, &gpu});
    for (const Problem& problem : gpu.health.problems) {
      ++id.number;
      rows.push_back({id, &gpu, nullptr, problem_note(problem)});
    }
    if (depth == Depth::slices) std::ranges::move(slice_rows(host, gpu), std::back_inserter(rows));
  }
}

GpuRows gpu_rows(const Cluster& cluster, bool several, Depth depth) {
  GpuRows rows;
  for (const Watched& host : cluster) {
    if (several) rows.push_back({{&host}});
    if (depth == Depth::hosts) continue;
    add_gpu_rows(host, depth, rows);
    std::uint32_t place = 0;
    for (Cell& note : host.gaps())
      rows.push_back({{.host = &host, .number = ++place}, nullptr, nullptr, std::move(note)});
  }
  return rows;
}

}  // namespace gpumeter::views::tui

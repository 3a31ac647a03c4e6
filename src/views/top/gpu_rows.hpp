#pragma once

// What the upper table lists: hosts, GPUs, slices, and notes on them.

#include "views/top/watched.hpp"

namespace gpumeter::views::tui {

enum class Depth : std::uint8_t { hosts, gpus, slices };

/// A host's row has neither a GPU nor a note.
struct GpuRow {
  RowId id;
  const Gpu* gpu = nullptr;
  const Slice* slice = nullptr;
  Cell note{};
};

using GpuRows = std::vector<GpuRow>;

/// With `several`, each host gets a row of its own.
GpuRows gpu_rows(const Cluster& cluster, bool several, Depth depth);
GpuRows slice_rows(const Watched& host, const Gpu& gpu);
void add_gpu_rows(const Watched& host, Depth depth, GpuRows& rows);

}  // namespace gpumeter::views::tui

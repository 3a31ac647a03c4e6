#pragma once

#include <deque>

#include "model/history.hpp"
#include "views/feed.hpp"
#include "views/table.hpp"

namespace gpumeter::views::tui {

/// A host as it is on the screen, with its past.
struct Watched {
  HostView view{};
  History history{};
  Seconds newest = 0;               ///< when its last Snapshot was taken, by its own clock
  Seconds heard_at = steady_now();  ///< when that came

  /// While `paused` the history goes on, and the view stays.
  void take(HostView latest, bool paused);

  std::span<const Gpu> gpus() const { return view.snapshot ? view.snapshot->gpus : std::span<const Gpu>(); }

  /// What is wrong with the host as a whole; empty if nothing is.
  Cell trouble() const;

  /// A note on each thing that it lacks, unless it leaves the driver alone on purpose.
  std::vector<Cell> gaps() const;
};

using Cluster = std::deque<Watched>;

/// What a row shows, by which the selection follows it while rows come and go.
struct RowId {
  const Watched* host = nullptr;
  std::optional<unsigned> gpu{};
  std::optional<unsigned> slice{};
  std::uint32_t number = 0;  ///< a pid, or a note's place
  std::string owner{};

  bool operator==(const RowId&) const = default;
};

/// Those of the GPU itself, then those of each slice.
std::vector<const Workload*> all_holders(const Gpu& gpu);
bool is_free(const Gpu& gpu, const Slice* slice);

/// GPUs by what they are doing.
struct Census {
  unsigned gpus = 0;
  unsigned up = 0;
  unsigned free = 0;
  unsigned free_slices = 0;
  unsigned idle = 0;  ///< held, and used by none who hold it
  unsigned ailing = 0;
  std::optional<double> watts = 0.0;  ///< unknown unless every GPU's is known

  void add(const Watched& host);
  std::vector<Cell> cells() const;
};

}  // namespace gpumeter::views::tui

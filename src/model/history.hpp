#pragma once

#include <deque>
#include <mutex>

#include "model/snapshot.hpp"

namespace gpumeter {

/// The last five minutes of each GPU's main readings, at most one point a second. Any thread may use it.
class History {
 public:
  static constexpr Seconds window = 300;
  static constexpr auto series = parts::names(
      "utilization_ratio", "memory_bandwidth_ratio", "memory_used_bytes", "power_watts", "temperature_celsius",
      "sm_activity_ratio", "tensor_activity_ratio", "nvlink_bytes_per_second", "pcie_bytes_per_second");

  struct Point {
    Seconds time;                             ///< on the wall clock
    std::array<float, series.size()> values;  ///< NaN where there was none
  };
  struct Track {
    unsigned index;
    std::string uuid;
    std::deque<Point> points{};
    Seconds sampled_at = 0;  ///< of its last point
  };

  static Point point_of(const Gpu& gpu, Seconds time);

  void add(const Snapshot& snapshot);
  std::vector<Track> tracks() const;

 private:
  mutable std::mutex mutex_;
  std::vector<Track> tracks_;
};

}  // namespace gpumeter

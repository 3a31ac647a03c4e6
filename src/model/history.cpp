#include "model/history.hpp"

#include <cmath>

namespace gpumeter {
namespace {

Value either(const Value& first, const Value& second) { return first ? first : second; }

Value both_ways(const Readings& readings, Reading reading) {
  const Value sent = readings.get({reading, direction::transmit});
  const Value received = readings.get({reading, direction::receive});
  return sent && received ? Value(*sent + *received) : std::unexpected(Absence::unsupported);
}

}  // namespace

History::Point History::point_of(const Gpu& gpu, Seconds time) {
  using enum Reading;
  const Readings& readings = gpu.readings;
  const std::array<Value, series.size()> values{
      gpu.load(),
      readings.get(memory_bandwidth),
      either(readings.get(memory_used), readings.get(unified_memory_processes)),
      readings.get(power),
      readings.get(temperature),
      readings.get(sm_activity),
      readings.get(tensor_activity),
      both_ways(readings, nvlink_throughput),
      either(both_ways(readings, pcie_throughput), both_ways(readings, pcie_spot_throughput))};
  Point point{time, {}};
  std::ranges::transform(values, point.values.begin(),
                         [](const Value& value) { return static_cast<float>(value.value_or(NAN)); });
  return point;
}

void History::add(const Snapshot& snapshot) {
  constexpr Seconds least_gap = 0.9;
  const Seconds now = snapshot.taken_at;
  const std::scoped_lock lock(mutex_);
  for (const Gpu& gpu : snapshot.gpus) {
    const Identity& identity = gpu.identity;
    auto track = std::ranges::find_if(tracks_, [&](const Track& one) {
      return one.uuid == identity.uuid && (!one.uuid.empty() || one.index == identity.index);
    });
    if (track == tracks_.end()) track = tracks_.insert(tracks_.end(), {identity.index, identity.uuid});
    track->index = identity.index;
    // A stuck GPU's last sample is in several Snapshots, and would draw a level line.
    const Seconds sampled_at = now - (gpu.up() ? gpu.sample_age.value_or(0) : 0);
    if (!track->points.empty() && std::abs(sampled_at - track->sampled_at) < least_gap) continue;
    track->sampled_at = sampled_at;
    track->points.push_back(point_of(gpu, now));
  }
  for (Track& track : tracks_) {
    // Points from the future are left over from before the clock stepped back.
    auto& points = track.points;
    while (!points.empty() &&
           (now - points.front().time > window || (points.size() > 1 && points.end()[-2].time > now)))
      points.pop_front();
  }
  std::erase_if(tracks_, [](const Track& track) { return track.points.empty(); });
}

std::vector<History::Track> History::tracks() const {
  const std::scoped_lock lock(mutex_);
  return tracks_;
}

}  // namespace gpumeter

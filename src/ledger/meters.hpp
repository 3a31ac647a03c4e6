#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/sample.hpp"

namespace gpumeter {

/// What a meter rose by since its last good reading, and how long ago that was.
struct Rise {
  double amount = 0;
  Seconds over = 0;

  /// The part that fell in the last `watched` seconds, taking the rise as even.
  double within(Seconds watched) const;
};

/// What a GPU's meters rose by in one sample.
struct Increases {
  Rise busy{};
  Rise joules{};
  std::map<unsigned, Rise> slice_busy{};  ///< by GPU instance, in the slice's own time
  std::optional<double> driver_joules{};  ///< the driver's own count, as it was read
};

/// Turns one of the driver's counters, which can restart or give junk, into a total that only rises.
class Meter {
 public:
  Meter(double raw, double total, Seconds now) : accepted_{raw, now}, read_at_(now), total_(total) {}

  /// A reading that cannot follow from the last one is believed only when the next agrees with it. If it was a
  /// restart, what has accrued since is added; if it was a jump that no GPU could make, nothing is.
  Rise advance(double raw, Seconds now, double fastest_rise);

  double total() const { return total_; }
  double raw() const { return accepted_.raw; }
  bool has_jumped() const { return has_jumped_; }

 private:
  struct Point {
    double raw;
    Seconds since;
  };

  Point accepted_;
  Seconds read_at_;  // `accepted_` has the time of the last change instead
  std::optional<Point> doubted_;
  double total_;
  bool has_jumped_ = false;
};

/// All the meters of one GPU, across probes and reloads of the driver.
class Meters {
 public:
  /// Totals start at the driver's counts, or with `from_zero` at 0.
  explicit Meters(bool from_zero = false) : from_zero_(from_zero) {}

  /// Replaces the sample's counters with the totals. Adds the energy of a card that has no counter for it, the
  /// busy time of a GPU that is sliced, and the speed of NVLink's traffic.
  Increases apply(GpuSample& sample);

  /// The last count of the driver's energy counter that was believed.
  std::optional<double> believed_joules() const;

  /// Whether any total has parted from the driver's own count.
  bool has_jumped() const { return has_jumped_; }

 private:
  /// Busy time is counted by the probe, from 0 each time it attaches.
  struct BusyMeter {
    Seconds raw = 0;
    Seconds total = 0;
    Seconds read_at = 0;

    std::optional<Rise> advance(Readings& readings, const GpuSample& sample);
  };

  const Meter* energy_meter() const;
  void apply_driver_meters(GpuSample& sample, Increases& increases);
  void integrate_power(GpuSample& sample, Increases& increases);
  void apply_busy(GpuSample& sample, Increases& increases);

  bool from_zero_;
  bool has_jumped_ = false;
  std::vector<std::pair<Slot, Meter>> meters_;  // in the order of a sample's readings
  BusyMeter busy_;
  std::map<unsigned, BusyMeter> slice_busy_;
  double integrated_joules_ = 0;
  std::optional<double> last_watts_;
};

}  // namespace gpumeter

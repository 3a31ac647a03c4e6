#pragma once

#include <algorithm>
#include <cstdint>

#include "base/clock.hpp"
#include "nvml/abi.hpp"

namespace gpumeter::probe {

/// A place in one of the driver's sample buffers, whose timestamps are microseconds of the wall clock.
class Cursor {
 public:
  /// Call before each read. The first call puts the cursor at the present. If the wall clock has stepped back, the
  /// cursor steps with it, or no entry would pass it until the clock had caught up.
  void begin_read(Seconds steady = steady_now(), Seconds wall = wall_now()) {
    const Seconds step = (wall - wall_) - (steady - steady_);
    if (!started()) {
      position_ = micro(wall);
    } else if (step < -clock_tolerance) {
      position_ += micro(step);
    }
    steady_ = steady;
    wall_ = wall;
  }

  bool started() const { return steady_ > 0; }
  nvml::u64 position() const { return static_cast<nvml::u64>(std::max<std::int64_t>(position_, 1)); }

  /// Whether an entry is after the cursor, and not left over from before the clock stepped back.
  bool is_new(nvml::u64 timestamp) const {
    return timestamp > position() && timestamp <= static_cast<nvml::u64>(micro(wall_now() + 1));
  }

  /// Moves to a new entry, and returns the time from the last one.
  Seconds advance_to(nvml::u64 timestamp) { return move_to(static_cast<std::int64_t>(timestamp)); }

  /// Moves up to `lag` before the present, and returns the time that it passed over.
  Seconds catch_up(Seconds lag) { return move_to(std::max(position_, micro(wall_ - lag))); }

  void rewind(Seconds time) { position_ -= micro(time); }
  Seconds behind() const { return wall_ - (static_cast<Seconds>(position_) / 1e6); }

 private:
  static constexpr Seconds clock_tolerance = 0.1;
  static std::int64_t micro(Seconds time) { return static_cast<std::int64_t>(time * 1e6); }

  Seconds move_to(std::int64_t target) {
    const auto distance = target - position_;
    position_ = target;
    return static_cast<Seconds>(distance) / 1e6;
  }

  std::int64_t position_ = 0;
  Seconds steady_ = 0;
  Seconds wall_ = 0;
};

}  // namespace gpumeter::probe

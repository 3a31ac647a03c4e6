#pragma once

#include <optional>
#include <utility>

#include "base/clock.hpp"

namespace gpumeter::health {

/// Sees a GPU's reset in the driver's energy counter, which begins again. Nothing else shows one.
class ResetWatch {
 public:
  struct Count {
    double joules;
    bool believed;         ///< it follows from the counts before it
    bool attaching;        ///< it is the first through a new handle
    Seconds last_look_at;  ///< no reset can have come before this
  };

  /// Returns the time after which a reset has happened, if this count shows one.
  std::optional<Seconds> take(const Count& count) {
    if (!joules || count.joules >= *joules) {
      fall_.reset();
      if (count.believed) joules = count.joules;
      return std::nullopt;
    }
    // A reset needs every handle closed. Through an open one, a lower count must rise to prove that it is no junk.
    if (!fall_) fall_ = count;
    if (count.attaching ? count.joules == 0 : count.joules <= fall_->joules) return std::nullopt;
    joules = count.joules;
    return std::exchange(fall_, std::nullopt)->last_look_at;
  }

  std::optional<double> joules;  ///< the last that was believed

 private:
  std::optional<Count> fall_;
};

}  // namespace gpumeter::health

#include <map>

#include "probe/subject.hpp"

namespace gpumeter::probe {
namespace {

/// One counter's speed. There is none until it has been read twice, nor across a reset.
class Speedometer {
 public:
  Value advance(double count, Seconds now, Seconds least_span) {
    const bool continues = time_ > 0 && count >= count_;
    if (continues && now - time_ < least_span) return speed_;
    speed_ = continues ? Value((count - count_) / (now - time_)) : std::unexpected(Absence::pending);
    count_ = count;
    time_ = now;
    return speed_;
  }

 private:
  double count_ = 0;
  Seconds time_ = 0;
  Value speed_;
};

}  // namespace

Group rate_of(Reading count, Reading rate, Cadence cadence, Seconds least_span) {
  auto read = [=, meters = std::map<Part, Speedometer>()](Gpu& gpu) mutable {
    const auto parts = gpu.sample.readings.parts(count);
    const std::vector entries(parts.begin(), parts.end());
    gpu.sample.readings.set_absent(rate, Absence::unsupported);
    for (const auto& [slot, absence, value] : entries) {
      gpu.set({rate, slot.part}, absence == Absence::none ? meters[slot.part].advance(value, steady_now(), least_span)
                                                          : std::unexpected(absence));
    }
    return Absence::none;
  };
  return {{rate}, cadence, std::move(read), {count}};
}

}  // namespace gpumeter::probe

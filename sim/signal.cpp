#include "sim/signal.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace gpumeter::sim {
namespace {

constexpr double turn = 2 * std::numbers::pi;

struct Place {
  double cycles;
  std::size_t index;
  double fraction;
  double value;
};

Place place_in_steps(const Signal& signal, Seconds time) {
  const std::size_t count = signal.running_sums.size() - 1;
  const double position = time / signal.step;
  const double cycles = std::floor(position / static_cast<double>(count));
  const double within = position - (cycles * static_cast<double>(count));
  const std::size_t index = std::min(static_cast<std::size_t>(within), count - 1);
  return {cycles, index, within - static_cast<double>(index),
          signal.running_sums[index + 1] - signal.running_sums[index]};
}

}  // namespace

void Signal::set_steps(const std::vector<double>& steps) {
  running_sums.assign(steps.size() + 1, 0);
  std::partial_sum(steps.begin(), steps.end(), running_sums.begin() + 1);
}

double Signal::at(const Moment& now) const {
  double value = base + (per_load * now.load) + (plus_processes ? now.process_memory : 0);
  if (now.load > threshold) value += jump;
  if (swing != 0) value += swing * std::sin(turn * (now.time / period + phase));
  if (!running_sums.empty()) value += place_in_steps(*this, now.time).value;
  return rate ? value + rate->integral(now) : value;
}

double Signal::integral(const Moment& now) const {
  double sum = (base * now.time) + (per_load * now.load_integral);
  if (swing != 0)
    sum += swing * period / turn * (std::cos(turn * phase) - std::cos(turn * (now.time / period + phase)));
  if (!running_sums.empty()) {
    const Place place = place_in_steps(*this, now.time);
    sum += step * (place.cycles * running_sums.back() + running_sums[place.index] + place.fraction * place.value);
  }
  return sum;
}

double Signal::mean(const Moment& from, const Moment& to) const {
  const bool constant = per_load == 0 && swing == 0 && running_sums.empty();
  const double mean =
      to.time > from.time && !constant ? (integral(to) - integral(from)) / (to.time - from.time) : at(to);
  // Rounded, or the difference of two large integrals would turn a steady 100 into 100.000001.
  return std::round(mean * 1e3) / 1e3;
}

}  // namespace gpumeter::sim

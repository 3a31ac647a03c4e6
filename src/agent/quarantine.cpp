#include "agent/quarantine.hpp"

#include <algorithm>

namespace gpumeter {
namespace {

constexpr Seconds first_hold = 3;
constexpr Seconds longest_hold = 300;
constexpr Seconds forgiven_after = 600;

/// With this many different calls crashing, the fault lies with the GPU.
constexpr std::size_t whole_gpu_after = 3;

}  // namespace

void Quarantine::blame(unsigned lane, nvml::Fn function, Seconds now) {
  Record& record = lanes_[lane];
  if (now > record.until + forgiven_after) record = {};
  const bool relapse = !record.functions.insert(function).second;
  record.hold = std::clamp(relapse ? record.hold * 2 : record.hold, first_hold, longest_hold);
  record.until = now + record.hold;
}

std::vector<probe::Avoid> Quarantine::calls_to_avoid() const {
  std::vector<probe::Avoid> avoid;
  for (const auto& [lane, record] : lanes_) {
    for (const nvml::Fn function : record.functions) avoid.push_back({lane, function, record.until});
    if (record.functions.size() >= whole_gpu_after) avoid.push_back({lane, std::nullopt, record.until});
  }
  return avoid;
}

}  // namespace gpumeter

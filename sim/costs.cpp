#include "sim/costs.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>

#include "base/environment.hpp"
#include "base/fd.hpp"

namespace gpumeter::sim {
namespace {

// Microseconds, as one third party timed them on an RTX 5090 with driver 610. A call with no published figure counts
// as 0, and one timed at under a microsecond as 1.

unsigned cost_of_field(unsigned id) {
  switch (id) {
    case nvml::fi_power_mean:
      return 3300;
    case nvml::fi_energy:
    case nvml::fi_energy_by_scope:
      return 2600;
    case nvml::fi_memory_temperature:
      return 1200;
    case nvml::fi_pcie_transmit_bytes:
    case nvml::fi_pcie_receive_bytes:
      return 300;
    case nvml::fi_power_instant:
      return 3;
    default:
      return 0;
  }
}

constexpr auto function_costs = [] {
  using enum Fn;
  std::array<unsigned, nvml::function_count> costs{};
  const auto price = [&](unsigned microseconds, std::initializer_list<Fn> functions) {
    for (const Fn function : functions) costs.at(static_cast<std::size_t>(function)) = microseconds;
  };
  price(21000, {pcie_throughput});
  price(6000, {device_by_index, device_by_uuid});
  price(4000, {init, init_with_flags});
  price(2600, {energy});
  price(1700, {process_utilization});
  price(1500, {samples});
  price(400, {fan_count, fan_speed, fan_speed_v1});
  price(200, {compute_processes_v1, compute_processes_v2, compute_processes_v3, graphics_processes_v1,
              graphics_processes_v2, graphics_processes_v3, mps_processes_v1, mps_processes_v2, mps_processes_v3});
  price(84, {bar1});
  price(3, {memory, memory_v1, pcie_generation, pcie_lanes, pcie_generation_max, pcie_lanes_max});
  price(1, {utilization, temperature, temperature_v1, power_usage, enforced_power_limit, clock, max_clock,
            performance_state, event_reasons, throttle_reasons, encoder_utilization, decoder_utilization});
  return costs;
}();

struct Count {
  std::array<char, 48> name;
  std::atomic<std::uint64_t> calls;
  std::atomic<std::uint64_t> microseconds;
};

/// One per function, then one for all fields.
using Counts = std::array<Count, nvml::function_count + 1>;

Counts* map_counts() {
  const std::string path = variable("GPUMETER_SIM_COSTS");
  if (path.empty()) return nullptr;
  const Fd file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644));
  if (!file || ftruncate(file.get(), sizeof(Counts)) != 0) return nullptr;
  void* address = mmap(nullptr, sizeof(Counts), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (address == MAP_FAILED) return nullptr;
  auto* counts = static_cast<Counts*>(address);
  for (std::size_t i = 0; i < counts->size(); ++i) {
    const std::string_view name = i < nvml::function_count ? nvml::short_name_of(static_cast<Fn>(i)) : "field";
    name.copy(counts->at(i).name.data(), counts->at(i).name.size() - 1);
  }
  return counts;
}

}  // namespace

void count_call(const Question& question) {
  static Counts* const counts = map_counts();
  if (counts == nullptr || question.topic > Question::field) return;
  Count& count = counts->at(question.topic);
  count.calls.fetch_add(1, std::memory_order_relaxed);
  const bool field = question.topic == Question::field;
  const unsigned cost = field ? cost_of_field(question.arguments[0]) : function_costs.at(question.topic);
  if (cost > 0) count.microseconds.fetch_add(cost, std::memory_order_relaxed);
}

}  // namespace gpumeter::sim

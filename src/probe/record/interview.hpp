#pragma once

#include "probe/cursor.hpp"
#include "probe/gpu.hpp"
#include "probe/record/tape.hpp"

namespace gpumeter::probe {

/// Asks the driver, a device or a unit every question that a scenario can answer, whether gpumeter needs it or not.
/// Each call adds one round to `tracks`. Nothing is checked or converted: a recording keeps the driver's junk.
class Interview {
 public:
  /// Time and calls, by question.
  using Latencies = std::map<std::string, std::pair<Seconds, unsigned>>;

  Interview(Caller& driver, Latencies& latencies) : driver_(driver), latencies_(latencies) {}

  void ask_driver();
  void ask_unit(nvml::Unit unit);
  void ask_slice(nvml::Device handle);
  void ask_gpu(Gpu& gpu);

  Tracks tracks;

 private:
  template <class Handle>
  void ask_queries(Handle handle);
  template <Fn F, class... Inputs>
  void ask(const std::string& question, Inputs... inputs);
  Track* wanted(const std::string& question);
  void ask_memory(nvml::Device handle);
  void ask_field(nvml::Device handle, unsigned id, unsigned scope);
  void ask_samples(nvml::Device handle, unsigned kind);

  Caller& driver_;
  Latencies& latencies_;
  std::map<unsigned, Cursor> cursors_;
  std::map<unsigned, Seconds> sampled_time_;
};

/// The functions that this driver does not have.
std::vector<std::string> missing_functions(const nvml::Library& library);

}  // namespace gpumeter::probe

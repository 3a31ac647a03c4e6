#include "probe/record/interview.hpp"

#include <algorithm>

namespace gpumeter::probe {
namespace {

constexpr unsigned field_count = 296;
constexpr auto never_answered = static_cast<Return>(0xFFFF);

/// How many values each number that a query takes can have.
constexpr std::array<unsigned, 3> extents_of(Fn function) {
  switch (function) {
    case Fn::link_state:
      return {most_links};
    case Fn::link_errors:
      return {most_links, 5};
    case Fn::link_counter:
    case Fn::link_counter_control:
      return {most_links, 2};
    case Fn::ecc_errors:
      return {2, 2, 8};
    case Fn::pcie_throughput:
      return {2};
    case Fn::temperature_v1:
      return {1};
    default:
      return {8};
  }
}

bool between(unsigned id, unsigned first, unsigned last) { return id >= first && id <= last; }

unsigned scopes_of(unsigned id, unsigned links) {
  using namespace nvml;
  const bool per_link = between(id, fi_link_transmit_kib, fi_link_raw_receive_kib) ||
                        between(id, fi_link_replays, fi_link_version) ||
                        between(id, fi_link5_transmit_packets, fi_link5_symbol_error_rate);
  if (per_link) return std::max(links, 1U);
  return between(id, fi_power_mean, fi_power_instant) ? 3 : 1;
}

/// Whether a field only ever rises.
bool is_counter(unsigned id) {
  using namespace nvml;
  constexpr unsigned thermal_times_before_580 = 251;
  return between(id, fi_corrected_volatile, fi_retired_uncorrected) ||
         between(id, fi_retired_pending + 1, fi_base_clocks_time) || id == fi_energy || id == fi_energy_by_scope ||
         between(id, fi_pcie_replays, fi_pcie_rollovers) ||
         between(id, fi_link_transmit_kib, fi_remapped_uncorrected) ||
         between(id, fi_link_replays, fi_link_crc_errors) || between(id, fi_pcie_correctable, fi_pcie_fatal) ||
         between(id, fi_pcie_transmit_bytes, fi_pcie_receive_bytes) ||
         between(id, fi_link5_transmit_packets, fi_link5_symbol_errors) ||
         between(id, thermal_times_before_580, thermal_times_before_580 + 2) ||
         between(id, fi_sw_thermal_time, fi_power_brake_time);
}

bool is_counter(Fn function) {
  using enum Fn;
  return function == energy || function == link_counter || function == link_errors || function == ecc_errors ||
         function == pcie_replays;
}

using nvml::Parameter;

template <class T>
void note(Track& track, const Answer<T>& answer) {
  if (answer) {
    track.tape.append(*answer);
  } else if (track.tape.numbers.empty() && track.tape.items.empty() && !track.tape.text) {
    track.code = answer.error();
  }
}

}  // namespace

Track* Interview::wanted(const std::string& question) {
  Track& track = tracks[question];
  return track.code == Return::success ? &track : nullptr;
}

template <Fn F, class... Inputs>
void Interview::ask(const std::string& question, Inputs... inputs) {
  using Next = Parameter<F, sizeof...(Inputs)>;
  if constexpr (std::is_same_v<Next, unsigned>) {
    for (unsigned value = 0; value < extents_of(F).at(sizeof...(Inputs) - 1); ++value) {
      ask<F>(fmt::format("{} {}", question, value), inputs..., value);
    }
  } else if (Track* track = wanted(question)) {
    const Seconds began = steady_now();
    if constexpr (std::is_same_v<Next, char*>) {
      note(*track, driver_.text<F>(inputs...));
    } else {
      note(*track, driver_.get<F>(inputs...));
    }
    track->counter = is_counter(F);
    if (track->code == Return::success) {
      auto& [time, calls] = latencies_[std::string(nvml::short_name_of(F))];
      time += steady_now() - began;
      ++calls;
    }
    // Arguments out of range are our doing, and not worth a line each.
    if (sizeof...(Inputs) > 1 && is_unsupported(track->code)) track->code = Return::not_supported;
  }
}

template <class Handle>
void Interview::ask_queries(Handle handle) {
  const auto ask_if_it_fits = [&]<Fn F>() {
    using First = Parameter<F, 0>;
    const std::string name(nvml::short_name_of(F));
    if constexpr (std::is_same_v<First, Handle>) {
      ask<F>(name, handle);
    } else if constexpr (std::is_null_pointer_v<Handle> && !std::is_same_v<First, nvml::Device> &&
                         !std::is_same_v<First, nvml::Unit>) {
      ask<F>(name);
    }
  };
#define PROTOCOL(...)
#define QUERY(id, ...) ask_if_it_fits.template operator()<Fn::id>();
#include "nvml/functions.def"
#undef QUERY
#undef PROTOCOL
}

void Interview::ask_driver() { ask_queries(nullptr); }
void Interview::ask_unit(nvml::Unit unit) { ask_queries(unit); }

void Interview::ask_slice(nvml::Device handle) {
  ask_queries(handle);
  ask_memory(handle);
}

void Interview::ask_gpu(Gpu& gpu) {
  ask_slice(gpu.handle);
  // A driver that refuses the newest revision of the fabric's struct still answers the one before.
  if (Track& fabric = tracks["GpuFabricInfoV"]; fabric.code == Return::argument_version_mismatch) {
    nvml::Fabric second{.version = nvml::fabric_v2};
    if (driver_.call<Fn::fabric>(gpu.handle, &second) == Return::success) {
      fabric = {};
      fabric.tape.append(std::tuple(second.cluster, second.status, second.clique, second.state, second.health_mask));
    }
  }
  const auto links = static_cast<unsigned>(gpu.value(Reading::nvlink_links).value_or(0));
  for (unsigned id = 1; id < field_count; ++id) {
    for (unsigned scope = 0; scope < scopes_of(id, links); ++scope) ask_field(gpu.handle, id, scope);
  }
  for (const unsigned kind : {nvml::power_samples, nvml::utilization_samples}) ask_samples(gpu.handle, kind);
}

void Interview::ask_memory(nvml::Device handle) {
  Track* track = wanted("Memory");
  if (track == nullptr) return;
  using Bytes = std::array<nvml::u64, 3>;
  const auto second = driver_.get<Fn::memory>(handle);
  if (second) return note(*track, Answer<Bytes>({second->total, second->reserved, second->used}));
  const auto first = driver_.get<Fn::memory_v1>(handle);
  if (first) tracks["MemoryInfo_v2"] = {.code = second.error(), .explicit_refusal = true};
  note(*track, first ? Answer<Bytes>({first->total, 0, first->used}) : std::unexpected(first.error()));
}

void Interview::ask_field(nvml::Device handle, unsigned id, unsigned scope) {
  Track* track = wanted(fmt::format("field {} {}", id, scope));
  if (track == nullptr) return;
  nvml::FieldValue field{id, scope, 0, 0, {}, never_answered, 0};
  const Seconds began = steady_now();
  Return code = driver_.call<Fn::field_values>(handle, 1, &field);
  auto& [time, calls] = latencies_[fmt::format("field {}", id)];
  time += steady_now() - began;
  ++calls;
  if (code == Return::success) code = field.status;
  constexpr double all_ones = 18446744073709551615.0;
  note(*track, code == Return::success ? Answer<double>(nvml::decode(field.value, field.type).value_or(all_ones))
                                       : std::unexpected(code));
  track->untouched = track->code == never_answered;
  track->counter = is_counter(id);
  if (code == Return::success) track->type = field.type;
}

void Interview::ask_samples(nvml::Device handle, unsigned kind) {
  Track* track = wanted(fmt::format("Samples {}", kind));
  if (track == nullptr) return;
  Cursor& cursor = cursors_[kind];
  cursor.begin_read();
  std::vector<nvml::Sample> samples(1024);
  nvml::ValueType type{};
  auto count = static_cast<unsigned>(samples.size());
  const Return code = driver_.call<Fn::samples>(handle, kind, cursor.position(), &type, &count, samples.data());
  if (code != Return::success) {
    if (code != Return::not_found) note(*track, Answer<double>(std::unexpected(code)));
    return;
  }
  samples.resize(std::min<std::size_t>(count, samples.size()));
  std::ranges::sort(samples, {}, &nvml::Sample::timestamp);
  for (const nvml::Sample& sample : samples) {
    if (!cursor.is_new(sample.timestamp)) continue;
    const Seconds gap = cursor.advance_to(sample.timestamp);
    if (!track->tape.numbers.empty()) {
      sampled_time_[kind] += gap;
      track->step = sampled_time_[kind] / static_cast<double>(track->tape.numbers.size());
    }
    track->tape.append(nvml::decode(sample.value, type).value_or(0xFFFFFFFF));
  }
}

std::vector<std::string> missing_functions(const nvml::Library& library) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < nvml::function_count; ++i) {
    if (!library.has(static_cast<Fn>(i))) names.emplace_back(nvml::short_name_of(static_cast<Fn>(i)));
  }
  return names;
}

}  // namespace gpumeter::probe

// The driver's ring buffers, which tick on the wall clock and are read with a cursor in microseconds.

#include <algorithm>

#include "sim/call.hpp"

namespace gpumeter::sim {
namespace {

struct Ring {
  nvml::u64 tick;  ///< microseconds
  unsigned capacity;

  nvml::u64 newest() const { return stored<nvml::u64>(wall_now() * 1e6) / tick * tick; }

  /// The tick before the first one that is in the ring and after `cursor`.
  nvml::u64 start(nvml::u64 cursor, nvml::u64 end) const {
    return std::max(cursor / tick * tick, end - (capacity * tick));
  }
};

constexpr Ring power_ring{20'000, 120};
constexpr Ring load_ring{200'000, 71};
constexpr Ring process_ring{200'000, 72};

Moment moment_at(const Call& call, nvml::u64 timestamp) {
  return call.moment_at(static_cast<Seconds>(timestamp) / 1e6);
}

}  // namespace

NVML_EXPORT Return nvmlDeviceGetSamples(nvml::Device handle, unsigned kind, nvml::u64 cursor, nvml::ValueType* type,
                                        unsigned* count, nvml::Sample* samples) {
  const Call call(Question::of(Fn::samples, kind), handle);
  if (!call) return call.status();
  if (count == nullptr || type == nullptr || (samples != nullptr && *count == 0)) return Return::invalid_argument;
  const auto answer = call.answer();
  if (!answer) return answer.error();
  const Ring& ring = kind == nvml::power_samples ? power_ring : load_ring;
  *type = nvml::ValueType::unsigned_int;
  if (samples == nullptr) {
    *count = ring.capacity;
    return Return::success;
  }
  const nvml::u64 end = ring.newest();
  nvml::u64 timestamp = ring.start(cursor, end);
  unsigned written = 0;
  for (Moment before = moment_at(call, timestamp); timestamp < end && written < *count;) {
    timestamp += ring.tick;
    const Moment after = moment_at(call, timestamp);
    samples[written++] = {timestamp, encode((*answer)->cell.number.mean(before, after), *type)};
    before = after;
  }
  *count = written;
  return written > 0 ? Return::success : Return::not_found;
}

NVML_EXPORT Return nvmlDeviceGetProcessUtilization(nvml::Device handle, nvml::ProcessUtilization* samples,
                                                   unsigned* count, nvml::u64 cursor) {
  const Call call(Question::of(Fn::process_utilization), handle);
  if (!call) return call.status();
  if (count == nullptr) return Return::invalid_argument;
  if (call.device().is_slice) return Return::not_supported;
  const nvml::u64 end = process_ring.newest();
  if (cursor >= end) return Return::not_found;
  const Moment from = moment_at(call, process_ring.start(cursor, end));
  const Moment to = moment_at(call, end);

  const unsigned room = samples == nullptr ? 0 : *count;
  unsigned active = 0;
  for (const Process& process : call.device().processes) {
    const auto share = [&](const Signal& signal) { return stored<unsigned>(signal.mean(from, to)); };
    const nvml::ProcessUtilization sample{
        process.pid,           end, share(process.sm), share(process.memory_bandwidth), share(process.encoder),
        share(process.decoder)};
    if ((sample.sm | sample.memory | sample.encoder | sample.decoder) == 0) continue;
    if (active < room) samples[active] = sample;
    ++active;
  }
  if (active == 0) return Return::not_found;
  // The size that the driver asks for is its ring's, however few processes there are.
  *count = active <= room ? active : std::max(active, process_ring.capacity);
  return active <= room ? Return::success : Return::insufficient_size;
}

}  // namespace gpumeter::sim

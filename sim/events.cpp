// An event happens when it is added to the end of the scenario's list. As with the driver, there is no history.

#include <poll.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "sim/call.hpp"
#include "sim/driver.hpp"

struct gpumeter::nvml::OpaqueEventSet {
  std::mutex mutex;
  std::map<unsigned, u64> masks;  ///< by the GPU's position
  std::size_t delivered = 0;
};

namespace gpumeter::sim {
namespace {

bool next_event(nvml::OpaqueEventSet& set, nvml::EventData& out) {
  const auto world = current_world();
  const std::scoped_lock lock(set.mutex);
  set.delivered = std::min(set.delivered, world->events.size());
  while (set.delivered < world->events.size()) {
    const Event& event = world->events[set.delivered++];
    const auto gpu = std::ranges::find(world->gpus, event.gpu, &Device::position);
    if (gpu == world->gpus.end() || (set.masks[event.gpu] & event.type) == 0) continue;
    out = {handle_of<nvml::Device>(*gpu), event.type, event.data, event.gpu_instance, nvml::no_instance};
    return true;
  }
  return false;
}

}  // namespace

NVML_EXPORT Return nvmlEventSetCreate(nvml::EventSet* out) {
  const Call call(Question::of(Fn::event_set_create));
  if (!call) return call.status();
  if (out == nullptr) return Return::invalid_argument;
  *out = new nvml::OpaqueEventSet;
  (*out)->delivered = call.world().events.size();
  return Return::success;
}

NVML_EXPORT Return nvmlEventSetFree(nvml::EventSet set) {
  const Call call(Question::of(Fn::event_set_free));
  delete set;
  return call.status();
}

NVML_EXPORT Return nvmlDeviceRegisterEvents(nvml::Device handle, nvml::u64 mask, nvml::EventSet set) {
  const Call call(Question::of(Fn::register_events), handle);
  if (!call) return call.status();
  if (set == nullptr) return Return::invalid_argument;
  const Answer* supported = call.device().find(Question::of(Fn::supported_events));
  if (supported == nullptr || (mask & ~stored<nvml::u64>(supported->cell.number.base)) != 0)
    return Return::not_supported;
  const std::scoped_lock lock(set->mutex);
  set->masks[call.device().position] |= mask;
  return Return::success;
}

NVML_EXPORT Return nvmlEventSetWait_v2(nvml::EventSet set, nvml::EventData* out, unsigned milliseconds) {
  constexpr unsigned longest_nap = 1000;
  const Call call(Question::of(Fn::event_wait));
  if (!call) return call.status();
  if (set == nullptr || out == nullptr) return Return::invalid_argument;
  while (!next_event(*set, *out)) {
    const unsigned nap = std::min(milliseconds, longest_nap);
    const bool interrupted = nap > 0 && poll(nullptr, 0, static_cast<int>(nap)) < 0;
    if (nap == 0 || interrupted) return Return::timeout;
    milliseconds -= nap;
  }
  return Return::success;
}

}  // namespace gpumeter::sim

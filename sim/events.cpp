// An event happens when it is added to the end of the scenario's list. As with the driver, there is no history.

#include <sys/inotify.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <thread>

#include "base/fd.hpp"
#include "sim/call.hpp"
#include "sim/driver.hpp"

struct gpumeter::nvml::OpaqueEventSet {
  std::mutex mutex;
  std::map<unsigned, u64> masks;  ///< by the GPU's position
  std::size_t delivered = 0;
  Fd edits{
      inotify_init1(IN_CLOEXEC | IN_NONBLOCK)};  ///< so that a wait sleeps until there is news, as the driver's does
  bool hears_edits = false;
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
  const std::string folder = scenario_name().substr(0, scenario_name().rfind('/') + 1) + ".";
  (*out)->hears_edits = inotify_add_watch((*out)->edits.get(), folder.c_str(), IN_MOVED_TO | IN_CLOSE_WRITE) >= 0;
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
  const Call call(Question::of(Fn::event_wait));
  if (!call) return call.status();
  if (set == nullptr || out == nullptr) return Return::invalid_argument;
  const Seconds deadline = steady_now() + (milliseconds / 1e3);
  while (!next_event(*set, *out)) {
    const Seconds left = deadline - steady_now();
    pollfd edits{set->edits.get(), POLLIN, 0};
    const Seconds nap = set->hears_edits ? left : std::min(left, 1.0);
    if (left <= 0 || poll(&edits, 1, static_cast<int>(std::ceil(nap * 1e3))) < 0) return Return::timeout;
    std::array<char, 4096> names;  // NOLINT(*-member-init): never looked at
    if (read(edits.fd, names.data(), names.size()) > 0) std::this_thread::sleep_for(as_duration(2 * check_period));
  }
  return Return::success;
}

}  // namespace gpumeter::sim

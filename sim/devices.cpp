// Initialisation, handles and memory.

#include <algorithm>

#include "sim/call.hpp"
#include "sim/driver.hpp"

namespace gpumeter::sim {
namespace {

Return start(Fn function, unsigned flags) {
  const Call call(Question::of(function));
  if (!call) return call.status();
  if (call.world().gpus.empty() && (flags & nvml::init_without_gpus) == 0) return Return::driver_not_loaded;
  initialise(call.world());
  return Return::success;
}

Return count(Fn function, std::vector<Device> World::* devices, unsigned* out) {
  const Call call(Question::of(function));
  if (!call) return call.status();
  if (out == nullptr) return Return::invalid_argument;
  *out = static_cast<unsigned>((call.world().*devices).size());
  return Return::success;
}

template <class Handle>
Return hand_out(Call& call, const Device& device, Handle* out) {
  if (out == nullptr) return Return::invalid_argument;
  const Return code = call.reach(device);
  if (code == Return::success) *out = handle_of<Handle>(device);
  return code;
}

template <class Handle>
Return by_index(Fn function, std::vector<Device> World::* devices, unsigned index, Handle* out) {
  Call call(Question::of(function));
  if (!call) return call.status();
  const auto& list = call.world().*devices;
  return index < list.size() ? hand_out(call, list[index], out) : Return::invalid_argument;
}

/// The scenario gives [total, reserved, used], from which both versions of the call follow.
std::expected<nvml::MemoryV2, Return> memory_of(Fn function, nvml::Device handle) {
  Call call(Question::of(function), handle);
  if (!call) return std::unexpected(call.status());
  const auto answer = call.ask(Question::of(Question::memory));
  if (!answer) return std::unexpected(answer.error());
  const auto bytes = [&](std::size_t index) { return (*answer)->cell[index].number.at(call.now()); };
  return nvml::MemoryV2{.total = stored<nvml::u64>(bytes(0)),
                        .reserved = stored<nvml::u64>(bytes(1)),
                        .free = stored<nvml::u64>(bytes(0) - bytes(1) - bytes(2)),
                        .used = stored<nvml::u64>(bytes(2))};
}

}  // namespace

/// Marks this library as the simulator, and says what is wrong with its scenario, if anything.
NVML_EXPORT const char* gpumeterSimulatorProblem() { return scenario_problem(); }

NVML_EXPORT const char* nvmlErrorString(Return code) { return nvml::name_of(code).data(); }

NVML_EXPORT Return nvmlInit_v2() { return start(Fn::init, 0); }
NVML_EXPORT Return nvmlInitWithFlags(unsigned flags) { return start(Fn::init_with_flags, flags); }

NVML_EXPORT Return nvmlShutdown() {
  const Call call(Question::of(Fn::shutdown));
  if (!call) return call.status();
  return shut_down() ? Return::success : Return::uninitialized;
}

NVML_EXPORT Return nvmlDeviceGetCount_v2(unsigned* out) { return count(Fn::device_count, &World::gpus, out); }
NVML_EXPORT Return nvmlUnitGetCount(unsigned* out) { return count(Fn::unit_count, &World::units, out); }

NVML_EXPORT Return nvmlDeviceGetHandleByIndex_v2(unsigned index, nvml::Device* out) {
  return by_index(Fn::device_by_index, &World::gpus, index, out);
}

NVML_EXPORT Return nvmlUnitGetHandleByIndex(unsigned index, nvml::Unit* out) {
  return by_index(Fn::unit_by_index, &World::units, index, out);
}

NVML_EXPORT Return nvmlDeviceGetHandleByUUID(const char* uuid, nvml::Device* out) {
  Call call(Question::of(Fn::device_by_uuid));
  if (!call) return call.status();
  if (uuid == nullptr) return Return::invalid_argument;
  for (const auto& [handle, device] : call.world().by_handle) {
    const Answer* own = device->find(Question::of(Fn::uuid));
    if (own != nullptr && own->cell.text == uuid) return hand_out(call, *device, out);
  }
  return Return::not_found;
}

NVML_EXPORT Return nvmlDeviceGetIndex(nvml::Device handle, unsigned* out) {
  const Call call(Question::of(Fn::index), handle);
  if (!call) return call.status();
  if (out == nullptr) return Return::invalid_argument;
  *out = call.device().is_slice ? call.device().slot : static_cast<unsigned>(&call.device() - call.world().gpus.data());
  return Return::success;
}

NVML_EXPORT Return nvmlDeviceValidateInforom(nvml::Device handle) {
  const Call call(Question::of(Fn::validate_inforom), handle);
  if (!call) return call.status();
  return call.answer() ? Return::success : call.answer().error();
}

/// The scenario answers by the peer's position, whatever the capability.
NVML_EXPORT Return nvmlDeviceGetP2PStatus(nvml::Device handle, nvml::Device peer, unsigned /*kind*/, unsigned* out) {
  const auto world = current_world();
  const Device* other = world ? world->find(peer) : nullptr;
  Call call(Question::of(Fn::peer_status, other != nullptr ? other->position : 0), handle);
  if (!call) return call.status();
  if (other == nullptr || out == nullptr) return Return::invalid_argument;
  const auto answer = call.answer();
  if (!answer) return answer.error();
  *out = stored<unsigned>((*answer)->cell.number.at(call.now()));
  return Return::success;
}

NVML_EXPORT Return nvmlDeviceGetMigDeviceHandleByIndex(nvml::Device handle, unsigned slot, nvml::Device* out) {
  const Call call(Question::of(Fn::mig_device), handle);
  if (!call) return call.status();
  if (out == nullptr) return Return::invalid_argument;
  if (!call.device().mig_enabled) return Return::not_supported;
  const auto slice = std::ranges::find(call.device().slices, slot, &Device::slot);
  if (slice == call.device().slices.end()) return Return::not_found;
  *out = handle_of<nvml::Device>(*slice);
  return Return::success;
}

NVML_EXPORT Return nvmlDeviceGetMemoryInfo_v2(nvml::Device handle, nvml::MemoryV2* out) {
  const auto memory = memory_of(Fn::memory, handle);
  if (!memory) return memory.error();
  if (out == nullptr) return Return::invalid_argument;
  if (out->version != memory->version) return Return::argument_version_mismatch;
  *out = *memory;
  return Return::success;
}

NVML_EXPORT Return nvmlDeviceGetMemoryInfo(nvml::Device handle, nvml::Memory* out) {
  const auto memory = memory_of(Fn::memory_v1, handle);
  if (!memory) return memory.error();
  if (out == nullptr) return Return::invalid_argument;
  *out = {memory->total, memory->free, memory->used + memory->reserved};
  return Return::success;
}

}  // namespace gpumeter::sim

// The process lists, in the three versions of their records.

#include <algorithm>
#include <cstring>

#include "base/files.hpp"
#include "base/text.hpp"
#include "sim/call.hpp"

namespace gpumeter::sim {
namespace {

enum class Version : std::uint8_t { first, second, third };

std::size_t record_size(Version version, const World& world) {
  if (version == Version::first) return sizeof(nvml::ProcessV1);
  return version == Version::third && world.wide_process_records ? sizeof(nvml::Process535) : sizeof(nvml::Process);
}

Return list(Fn function, Version version, bool Process::* listed, nvml::Device handle, unsigned* count, void* records) {
  const Call call(Question::of(function), handle);
  if (!call) return call.status();
  if (count == nullptr || (records == nullptr && *count > 0)) return Return::invalid_argument;

  std::vector<nvml::Process535> found;
  const Moment now{call.world().time_at(wall_now())};
  const auto collect = [&](const Device& device) {
    for (const Process& process : device.processes) {
      if (!(process.*listed)) continue;
      found.push_back(
          {{process.pid, stored<nvml::u64>(process.memory.at(now)), device.gpu_instance, device.compute_instance}, 0});
    }
  };
  collect(call.device());
  for (const Device& slice : call.device().slices) collect(slice);

  if (std::exchange(*count, static_cast<unsigned>(found.size())) < found.size()) return Return::insufficient_size;
  if (records == nullptr) return Return::success;
  const std::size_t size = record_size(version, call.world());
  for (std::size_t i = 0; i < found.size(); ++i) std::memcpy(static_cast<char*>(records) + (i * size), &found[i], size);
  return Return::success;
}

}  // namespace

#define LIST(symbol, function, version, kind)                                                                 \
  NVML_EXPORT Return symbol(nvml::Device handle, unsigned* count, nvml::Parameter<Fn::function, 2> records) { \
    return list(Fn::function, Version::version, &Process::kind, handle, count, records);                      \
  }

LIST(nvmlDeviceGetComputeRunningProcesses, compute_processes_v1, first, compute)
LIST(nvmlDeviceGetComputeRunningProcesses_v2, compute_processes_v2, second, compute)
LIST(nvmlDeviceGetComputeRunningProcesses_v3, compute_processes_v3, third, compute)
LIST(nvmlDeviceGetGraphicsRunningProcesses, graphics_processes_v1, first, graphics)
LIST(nvmlDeviceGetGraphicsRunningProcesses_v2, graphics_processes_v2, second, graphics)
LIST(nvmlDeviceGetGraphicsRunningProcesses_v3, graphics_processes_v3, third, graphics)
LIST(nvmlDeviceGetMPSComputeRunningProcesses, mps_processes_v1, first, mps)
LIST(nvmlDeviceGetMPSComputeRunningProcesses_v2, mps_processes_v2, second, mps)
LIST(nvmlDeviceGetMPSComputeRunningProcesses_v3, mps_processes_v3, third, mps)

NVML_EXPORT Return nvmlSystemGetProcessName(unsigned pid, char* name, unsigned size) {
  const Call call(Question::of(Fn::process_name));
  if (!call) return call.status();
  if (size == 0) return Return::invalid_argument;
  const auto known = std::ranges::find(call.world().commands, pid, [](const auto& entry) { return entry.first; });
  if (known != call.world().commands.end()) return copy_text(known->second.substr(0, size - 1), name, size);
  // Like the real library, it takes a real process's name from its command line.
  const auto command_line = read_file(fmt::format("/proc/{}/cmdline", pid));
  if (!command_line) return Return::not_found;
  return copy_text(cut(*command_line, {"\0", 1}).first.substr(0, size - 1), name, size);
}

}  // namespace gpumeter::sim

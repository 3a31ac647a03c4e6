#include "base/meminfo.hpp"
#include "probe/subject.hpp"

namespace gpumeter::probe {
namespace {

/// Drivers before 510 have only the first call, which counts reserved memory as used and cannot tell it apart.
Absence read_framebuffer(Caller& driver, nvml::Device handle, Readings& readings) {
  auto memory = driver.get<Fn::memory>(handle);
  Value reserved = value_of(memory, &nvml::MemoryV2::reserved);
  if (!memory &&
      (memory.error() == Return::function_not_found || memory.error() == Return::argument_version_mismatch)) {
    const auto first = driver.get<Fn::memory_v1>(handle);
    if (!first) return absence_of(first.error());
    memory = nvml::MemoryV2{.total = first->total, .free = first->free, .used = first->used};
  }
  if (!memory) return absence_of(memory.error());
  if (memory->total == 0) return Absence::unsupported;
  const auto part_of_total = [&](Value bytes) {
    return bytes && *bytes > static_cast<double>(memory->total) ? std::unexpected(Absence::invalid) : bytes;
  };
  readings.set(Reading::memory_total, number(memory->total));
  readings.set(Reading::memory_used, part_of_total(number(memory->used)));
  readings.set(Reading::memory_free, part_of_total(number(memory->free)));
  readings.set(Reading::memory_reserved, part_of_total(reserved));
  return Absence::none;
}

Absence read_bar1(Caller& driver, nvml::Device handle, Readings& readings) {
  const auto bar1 = driver.get<Fn::bar1>(handle);
  readings.set(Reading::bar1_total, value_of(bar1, &nvml::Memory::total));
  readings.set(Reading::bar1_used, value_of(bar1, &nvml::Memory::used));
  readings.set(Reading::bar1_free, value_of(bar1, &nvml::Memory::free));
  return bar1 ? Absence::none : absence_of(bar1.error());
}

const std::vector<Reading> framebuffer{Reading::memory_total, Reading::memory_used, Reading::memory_free,
                                       Reading::memory_reserved};
const std::vector<Reading> bar1{Reading::bar1_total, Reading::bar1_used, Reading::bar1_free};

/// Runs `read` on the GPU and on each of its slices. The GPU itself may refuse where its slices answer.
Group on_gpu_and_slices(const std::vector<Reading>& gives, Absence (*read)(Caller&, nvml::Device, Readings&)) {
  const auto run = [&gives, read](Gpu& gpu) {
    const auto read_into = [&](nvml::Device handle, Readings& readings) {
      const Absence outcome = read(gpu.driver, handle, readings);
      if (outcome != Absence::none) {
        for (const Reading reading : gives) readings.set_absent(reading, outcome);
      }
      return outcome;
    };
    for (Slice& slice : gpu.sample.slices) {
      const auto first = std::ranges::find(gpu.mig_devices, slice.gpu_instance, &Gpu::MigDevice::gpu_instance);
      read_into(first->handle, slice.readings);
    }
    const Absence outcome = read_into(gpu.handle, gpu.sample.readings);
    return gpu.mig_enabled() ? Absence::none : outcome;
  };
  return {gives, every_interval, run, {Reading::mig_enabled}};
}

Value meminfo_bytes(const Meminfo& meminfo, std::string_view key) {
  const auto bytes = meminfo.bytes(key);
  return bytes ? Value(*bytes) : std::unexpected(Absence::failed);
}

Value process_memory(const Gpu& gpu) {
  if (const Value count = gpu.value(Reading::process_count); !count) return count;
  double sum = 0;
  for (const ProcessSample& process : gpu.sample.processes) {
    if (process.lists != 0 && !process.memory) return std::unexpected(Absence::unsupported);
    sum += process.memory.value_or(0);
  }
  return sum;
}

/// A GPU with no memory of its own (GB10, Jetson) shares the host's, where "used" has no single meaning.
Absence read_unified(Gpu& gpu) {
  const Value total = gpu.value(Reading::memory_total);
  if (total || gpu.mig_enabled()) return Absence::unsupported;
  if (total.error() != Absence::unsupported) return Absence::pending;
  const Meminfo meminfo(gpu.plan.procfs);
  gpu.set(Reading::memory_unified, 1);
  gpu.set(Reading::unified_memory_total, meminfo_bytes(meminfo, "MemTotal:"));
  gpu.set(Reading::unified_memory_available, meminfo_bytes(meminfo, "MemAvailable:"));
  gpu.set(Reading::unified_memory_processes, process_memory(gpu));
  return Absence::none;
}

}  // namespace

Subject memory(Gpu& /*gpu*/) {
  return {{},
          {
              on_gpu_and_slices(framebuffer, read_framebuffer),
              on_gpu_and_slices(bar1, read_bar1),
              {{Reading::memory_unified, Reading::unified_memory_total, Reading::unified_memory_available,
                Reading::unified_memory_processes},
               every_interval,
               read_unified,
               {Reading::memory_total, Reading::process_count}},
          }};
}

}  // namespace gpumeter::probe

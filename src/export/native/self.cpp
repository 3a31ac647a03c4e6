#include <algorithm>

#include "base/version.hpp"
#include "export/native/family.hpp"

namespace gpumeter::native {
namespace {

constexpr Start counted_here{Start::Kind::on_appearing};

void write_build(const Page& /*page*/, Exposition& out) { out.sample({Labels("version", version)}, 1); }
void write_simulated(const Page& page, Exposition& out) { out.sample({}, page.snapshot.driver.simulated ? 1 : 0); }
void write_interval(const Page& page, Exposition& out) { out.sample({}, page.snapshot.interval); }

void write_driver_state(const Page& page, Exposition& out) {
  for (unsigned number = 0; number < static_cast<unsigned>(DriverState::end); ++number) {
    const auto state = static_cast<DriverState>(number);
    out.sample({Labels("state", name_of(state))}, state == page.snapshot.driver.state ? 1 : 0);
  }
}

void write_faults(const Page& page, Exposition& out) {
  for (const auto& [gpu, labels] : page.gpus) {
    if (gpu.down()) out.sample({labels, Labels("state", name_of(gpu.state)).add("call", gpu.failed_call)}, 1);
  }
}

void write_ages(const Page& page, Exposition& out) {
  for (const auto& [gpu, labels] : page.gpus) {
    if (gpu.sample_age) out.sample({labels}, *gpu.sample_age);
  }
}

template <auto Member>
void write_cost(const Page& page, Exposition& out) {
  double sum = 0;
  for (const CallCost& cost : page.snapshot.call_costs) sum += static_cast<double>(cost.*Member);
  out.sample({}, sum, counted_here);
}

void write_restarts(const Page& page, Exposition& out) {
  const Restarts& restarts = page.snapshot.restarts;
  out.sample({Labels("reason", "crash")}, static_cast<double>(restarts.crash), counted_here);
  out.sample({Labels("reason", "stall")}, static_cast<double>(restarts.stall), counted_here);
  out.sample({Labels("reason", "driver")}, static_cast<double>(restarts.driver), counted_here);
}

void write_invalid(const Page& page, Exposition& out) {
  out.sample({}, static_cast<double>(page.snapshot.invalid_readings), counted_here);
}

void write_sources(const Page& page, Exposition& out) {
  for (const SourceStatus& source : page.snapshot.attribution.sources) {
    out.sample({Labels("source", source.name)}, source.problem.empty() ? 1 : 0);
  }
}

void write_pushes_up(const Page& page, Exposition& out) {
  for (const PushStatus& push : page.snapshot.pushes) {
    if (push.up) out.sample({Labels("output", push.output)}, *push.up ? 1 : 0);
  }
}

void write_push_drops(const Page& page, Exposition& out) {
  for (const PushStatus& push : page.snapshot.pushes)
    out.sample({Labels("output", push.output)}, static_cast<double>(push.dropped), counted_here);
}

void write_kernel_log(const Page& page, Exposition& out) {
  out.sample({}, page.snapshot.kernel_log_problem.empty() ? 1 : 0);
}

void write_unresolved(const Page& page, Exposition& out) {
  std::ptrdiff_t count = 0;
  for (const Gpu& gpu : page.snapshot.gpus) count += std::ranges::count(gpu.processes, false, &Process::resolved);
  out.sample({}, static_cast<double>(count));
}

void write_unmapped(const Page& page, Exposition& out) {
  out.sample({}, page.snapshot.attribution.unmapped_allocations);
}

}  // namespace

Section self_section() {
  // clang-format off
  return {"gpumeter itself", "[health.md](health.md#when-the-driver-fails) explains the states.", {
    {"gpumeter_build_info", "`version`", "Always 1.", write_build},
    {"gpumeter_simulated", "", "1 if the readings come from the simulator.", write_simulated},
    {"gpumeter_interval_seconds", "", "Time between samples.", write_interval},
    {"gpumeter_driver_state", "`state` = starting, ok, no_library, not_loaded, version_mismatch, denied, stalled, crashed, released, asleep, failed", "1 on the driver's present state.", write_driver_state},
    {"gpumeter_gpu_fault", "`gpu`, `uuid`, `call`; `state` = lost, missing, stalled, denied, crashed, failed, no_driver", "1 for each GPU that is not up, released or asleep, with the reason and the call that showed it.", write_faults},
    {"gpumeter_sample_age_seconds", "`gpu`, `uuid`", "Age of a GPU's last good sample when this snapshot was made.", write_ages},
    {"gpumeter_driver_calls_total", "", "Calls into the driver.", write_cost<&CallCost::calls>},
    {"gpumeter_driver_seconds_total", "", "Time in those calls, over all threads. Waiting for events is left out.", write_cost<&CallCost::time>},
    {"gpumeter_probe_restarts_total", "`reason` = crash, stall, driver", "Times that the process which talks to the driver was replaced.", write_restarts},
    {"gpumeter_invalid_readings_total", "", "Readings left out of a sample because the driver's value could not be true.", write_invalid},
    {"gpumeter_kernel_log_up", "", "1 if the kernel's log is being read for the XIDs that NVML misses.", write_kernel_log},
    {"gpumeter_source_up", "`source` = proc, users, containers, kubernetes, pod_files, kubelet, resource_slices, slurm, slurm_controller, nvidia_settings", "Whether a source of owners or readings works. One that this host has no use for is absent.", write_sources},
    {"gpumeter_unresolved_processes", "", "Processes on a GPU that are gone from /proc or hidden there.", write_unresolved},
    {"gpumeter_unmapped_allocations", "", "Devices that a scheduler has given out and that match no GPU or slice here. The log names them.", write_unmapped},
    {"gpumeter_push_up", "`output` = dogstatsd, otlp", "1 if the last push was taken whole. Only for an output that is on.", write_pushes_up},
    {"gpumeter_push_dropped_points_total", "`output` = dogstatsd, otlp", "Values that were given up on, or that the receiver rejected.", write_push_drops},
  }};
  // clang-format on
}

}  // namespace gpumeter::native

#include <set>

#include "base/text.hpp"
#include "export/native/family.hpp"

namespace gpumeter::native {
namespace {

using Now = Workload::Present;

/// The accounts without a name are there for the sums, and have nothing else to say.
bool is_named(const Workload& workload) { return workload.owner->name.kind < OwnerKind::unattributed; }

template <auto Member>
void write_gauge(const Page& page, Exposition& out) {
  for (const auto& [workload, gpu, owner] : page.workloads) {
    if (const auto& value = workload.now.*Member) out.sample({gpu, owner}, *value);
  }
}

template <auto Member>
void write_counter(const Page& page, Exposition& out) {
  for (const auto& [workload, gpu, owner] : page.workloads) {
    const std::optional<double> value = workload.*Member;
    if (!value) continue;
    const auto kind = is_named(workload) ? Start::Kind::announced : Start::Kind::known;
    out.sample({gpu, owner}, *value, {kind, workload.started_at});
  }
}

void write_start(const Page& page, Exposition& out) {
  for (const auto& [workload, gpu, owner] : page.workloads) {
    if (is_named(workload)) out.sample({gpu, owner}, workload.started_at);
  }
}

/// "app.kubernetes.io/name" is label_app_kubernetes_io_name. Of two keys that come out the same, the first is served.
void add_pod_labels(Labels& labels, const OwnerDetails& details) {
  std::set<std::string> taken;
  for (const auto& [key, value] : details.labels) {
    const std::string name = "label_" + lower_case(as_identifier(key));
    if (taken.insert(name).second) labels.add(name, value);
  }
}

void write_info(const Page& page, Exposition& out) {
  for (const auto& [workload, gpu, owner] : page.workloads) {
    if (!is_named(workload)) continue;
    const OwnerDetails& details = workload.owner->details;
    Labels more("image", details.image);
    more.add("account", details.account).add("pod_uid", details.pod_uid);
    more.add("owner_kind", details.controller_kind).add("owner_name", details.controller_name);
    add_pod_labels(more, details);
    out.sample({gpu, owner, more}, 1);
  }
}

template <auto Member>
void write_processes(const Page& page, Exposition& out) {
  for (const Page::LabelledProcess& process : page.processes) {
    if (const auto& value = process.*Member) out.sample({process.gpu, process.labels}, *value);
  }
}

}  // namespace

Section workload_section() {
  using enum Reading;
  const std::vector ledger_needs{busy,  mean_utilization, utilization,    energy,
                                 power, process_count,    process_shares, graphics_activity};
  // clang-format off
  return {"Workloads", "Each series has `gpu` and `uuid`, `gpu_instance` on a MIG slice, and the owner labels: `kind` and those that go with it. [attribution.md](attribution.md) has the rules.", {
    {"gpu_workload_info", "`image`, `account`, `pod_uid`, `owner_kind`, `owner_name`, and `label_*` for `--pod-labels`", "Always 1, for each workload that has a name.", write_info, ledger_needs},
    {"gpu_workload_allocated", "", "1 if a scheduler gave the workload this GPU, 0 if it uses it without that. Absent where no scheduler can say.", write_gauge<&Now::allocated>},
    {"gpu_workload_memory_bytes", "", "GPU memory of the workload's processes.", write_gauge<&Now::memory>},
    {"gpu_workload_utilization_ratio", "", "The workload's part of the GPU's or slice's load over the last interval.", write_gauge<&Now::utilization>},
    {"gpu_workload_idle_seconds", "", "How long the workload has been on the GPU without using it; 0 while it does.", write_gauge<&Now::idle>},
    {"gpu_workload_held_seconds_total", "", "The workload's part of the wall time, which is shared equally among a GPU's holders.", write_counter<&Workload::held>},
    {"gpu_workload_busy_seconds_total", "", "The workload's part of the GPU's busy time.", write_counter<&Workload::busy>},
    {"gpu_workload_energy_joules_total", "", "The workload's part of the GPU's energy. On a shared GPU, an estimate.", write_counter<&Workload::joules>},
    {"gpu_workload_start_timestamp_seconds", "", "When those three counters were 0.", write_start},
    {"gpu_process_memory_bytes", "`pid`, `command`", "GPU memory of a process. Only with --processes.", write_processes<&Page::LabelledProcess::memory>},
    {"gpu_process_utilization_ratio", "`pid`, `command`", "A process's share of the SMs over the last interval, as the driver gives it. Only with --processes.", write_processes<&Page::LabelledProcess::utilization>},
  }};
  // clang-format on
}

}  // namespace gpumeter::native

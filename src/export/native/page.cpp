#include "export/native/page.hpp"

namespace gpumeter::native {

Labels owner_labels(const OwnerName& name, std::optional<unsigned> gpu_instance) {
  Labels labels;
  if (gpu_instance) labels.add("gpu_instance", *gpu_instance);
  labels.add("kind", name_of(name.kind)).add("namespace", name.pod_namespace).add("pod", name.pod);
  labels.add("container", name.container)
      .add("slurm_job", name.slurm_job)
      .add("unit", name.unit)
      .add("user", name.user);
  return labels;
}

Page::Page(const Snapshot& source, std::size_t most_processes) : snapshot(source) {
  for (const Gpu& gpu : snapshot.gpus) {
    const Labels labels = Labels().add("gpu", gpu.identity.index).add("uuid", gpu.identity.uuid);
    gpus.push_back({gpu, labels});
    boards.push_back({gpu.readings, labels});
    for (const Slice& slice : gpu.slices) {
      slices.push_back({slice.readings, Labels(labels).add("gpu_instance", slice.gpu_instance)});
    }
  }
  for (const UnitSample& unit : snapshot.units)
    units.push_back({unit.readings, Labels().add("unit_index", unit.index)});
  for (const LabelledGpu& one : gpus) {
    for (const Workload& workload : one.gpu.workloads) {
      workloads.push_back({workload, one.labels, owner_labels(workload.owner->name, workload.gpu_instance)});
    }
    if (most_processes > 0) add_processes(one, most_processes);
  }
}

void Page::add_processes(const LabelledGpu& owner, std::size_t most) {
  LabelledProcess overflow{owner.labels, owner_labels({OwnerKind::other}, std::nullopt), {}, {}};
  for (const Process& process : owner.gpu.processes) {
    const ProcessSample& use = process.use;
    if (process.owner->name.kind == OwnerKind::pending) continue;
    const auto share = use.shares ? std::optional(use.shares->sm) : std::nullopt;
    if (processes.size() >= most) {
      add_if_known(overflow.memory, use.memory);
      add_if_known(overflow.utilization, share);
      continue;
    }
    Labels labels = owner_labels(process.owner->name, use.gpu_instance);
    labels.add("pid", use.pid).add("command", process.command);
    processes.push_back({owner.labels, std::move(labels), use.memory, share});
  }
  if (overflow.memory || overflow.utilization) processes.push_back(std::move(overflow));
}

}  // namespace gpumeter::native

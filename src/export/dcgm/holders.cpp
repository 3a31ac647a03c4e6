// Whom a device's series are labelled with.

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "export/dcgm/page.hpp"

namespace gpumeter::dcgm {
namespace {

using Holder = Target::Holder;

/// A name that Prometheus would refuse, or that a device has already, would fail the whole scrape.
std::string label_for(std::string_view key) {
  constexpr auto taken = parts::names("gpu", "UUID", "uuid", "pci_bus_id", "device", "modelName", "GPU_I_PROFILE",
                                      "GPU_I_ID", "Hostname", "hostname");
  const std::string name = as_identifier(key);
  const bool usable = !name.empty() && std::isdigit(static_cast<unsigned char>(name.front())) == 0 &&
                      !name.starts_with("__") && !std::ranges::contains(taken, name);
  return usable ? name : "pod_label_" + name;
}

void name_pod(LabelMap& attributes, const OwnerName& name, const Options& options) {
  attributes[options.old_names ? "container_name" : "container"] = name.container;
  attributes[options.old_names ? "pod_namespace" : "namespace"] = name.pod_namespace;
  attributes[options.old_names ? "pod_name" : "pod"] = name.pod;
}

void name_claim(LabelMap& attributes, const Terms::DraClaim& claim, const Slice* slice) {
  attributes.insert({{"dra_claim_name", claim.name},
                     {"dra_claim_namespace", claim.claim_namespace},
                     {"dra_device_name", claim.device},
                     {"dra_driver_name", std::string(dra_driver)},
                     {"dra_pool_name", claim.pool}});
  if (slice != nullptr)
    attributes.insert({{"dra_mig_device_uuid", slice->uuids.front()}, {"dra_mig_profile", slice->profile}});
}

Holder pod_holder(const Allocation& allocation, const Device& device, Tail tail, const Options& options) {
  const OwnerDetails& details = allocation.owner->details;
  name_pod(tail.attributes, allocation.owner->name, options);
  for (const auto& [key, value] : details.copied_labels) tail.labels.try_emplace(label_for(key), value);
  if (options.pod_uid && !details.pod_uid.empty()) tail.attributes["pod_uid"] = details.pod_uid;
  if (options.dra && allocation.terms && allocation.terms->claim)
    name_claim(tail.attributes, *allocation.terms->claim, device.slice);
  return {std::move(tail), {}, &allocation};
}

std::vector<Holder> pods_on(const Device& device, const Tail& plain, const Options& options) {
  std::vector<Holder> holders;
  for (const Allocation& allocation : device.gpu.allocations) {
    if (allocation.owner->name.kind != OwnerKind::pod || allocation.gpu_instance != device.gpu_instance()) continue;
    const Terms* terms = allocation.terms.get();
    const bool one_of_several = options.shared_gpus || (options.dra && terms != nullptr && terms->claim);
    if (!one_of_several) holders.clear();
    Holder holder = pod_holder(allocation, device, plain, options);
    if (!options.shared_gpus || terms == nullptr || terms->replicas.empty()) {
      holders.push_back(std::move(holder));
      continue;
    }
    for (const std::string& replica : terms->replicas) holders.emplace_back(holder).tail.attributes["vgpu"] = replica;
  }
  return holders;
}

std::vector<Holder> containers_on(const Device& device, const Tail& plain, const Options& options) {
  std::vector<Holder> holders;
  for (const Process& process : device.gpu.processes) {
    if (process.owner->name.kind != OwnerKind::container || process.use.gpu_instance != device.gpu_instance()) continue;
    holders.push_back({plain});
    holders.back().tail.attributes[options.old_names ? "container_name" : "container"] = process.owner->name.container;
  }
  return holders;
}

std::span<const std::string> jobs_on(const Device& device) {
  const auto& files = device.snapshot.attribution.job_files;
  if (!files) return {};
  std::string name = std::to_string(device.gpu.identity.index);
  if (device.slice != nullptr) name += "." + std::to_string(device.slice->gpu_instance);
  const auto found = files->find(name);
  return found == files->end() ? std::span<const std::string>() : found->second;
}

/// Each holder once for each job, with its text. Two series with the same labels would fail the scrape.
std::vector<Holder> finished(std::vector<Holder> holders, const Device& device) {
  std::vector<Holder> result;
  std::set<std::string, std::less<>> seen;
  const auto add = [&](Holder holder) {
    holder.text = holder.tail.text();
    if (holders.size() == 1 || seen.emplace(holder.text).second) result.push_back(std::move(holder));
  };
  const auto jobs = jobs_on(device);
  for (Holder& holder : holders) {
    for (const std::string& job : jobs) {
      holder.tail.attributes["hpc_job"] = job;
      add(holder);
    }
    if (jobs.empty()) add(std::move(holder));
  }
  return result;
}

/// What a pod's processes on the device add up to, each as a whole number. Nothing, unless that is surely known.
std::optional<double> use_by(const OwnerName& pod, const Device& device, bool memory) {
  const bool listed = device.read(Reading::process_count) && (memory || device.read(Reading::process_shares));
  if (!listed) return std::nullopt;
  std::optional<double> sum;
  // Outside the host's PID namespace, the driver hides other pods' processes.
  bool all_named = device.snapshot.attribution.source("proc") == nullptr;
  for (const Process& process : device.gpu.processes) {
    const ProcessSample& use = process.use;
    const OwnerName& owner = process.owner->name;
    if (use.gpu_instance != device.gpu_instance()) continue;
    all_named = all_named && owner.kind < OwnerKind::unattributed &&
                (owner.kind != OwnerKind::pod || !owner.pod_namespace.empty());
    if (owner.pod != pod.pod || owner.pod_namespace != pod.pod_namespace) continue;
    if (memory && !use.computes()) continue;
    if (memory ? !use.memory : !use.shares) return std::nullopt;
    add_if_known(sum, truncated(memory ? mebi.from_base(*use.memory) : percent.from_base(use.shares->sm)));
  }
  return all_named ? sum.value_or(0) : sum;
}

}  // namespace

std::vector<Holder> holders_of(const Device& device, const Tail& plain, const Options& options) {
  std::vector<Holder> holders;
  if (options.kubernetes) holders = pods_on(device, plain, options);
  if (holders.empty() && options.containers) holders = containers_on(device, plain, options);
  if (holders.empty()) {
    holders.push_back({plain});
    const bool has_kubelet = options.kubernetes && device.snapshot.attribution.source("kubelet") != nullptr;
    if (options.tkestack && has_kubelet) name_pod(holders.back().tail.attributes, {}, options);
  }
  return finished(std::move(holders), device);
}

bool write_shared_use(const Counter& counter, const Target& target, const Options& options, Exposition& out) {
  const bool memory = counter.name == "DCGM_FI_DEV_FB_USED";
  if (!options.shared_gpus || (!memory && counter.name != "DCGM_FI_DEV_GPU_UTIL")) return false;
  if (target.holders.front().allocation == nullptr) return false;
  if (const Value whole = counter.number(target.device)) {
    for (const Holder& nobody : finished({{target.plain}}, target.device))
      out.sample({target.head, nobody.text}, *whole);
  }
  const Holder* first = nullptr;
  for (const Holder& holder : target.holders) {
    // A container with several replicas has used the GPU only once.
    if (first == nullptr || first->allocation != holder.allocation) first = &holder;
    const auto replica = holder.tail.attributes.find("vgpu");
    if (replica != holder.tail.attributes.end() && replica->second != first->tail.attributes.at("vgpu")) continue;
    const Owner& owner = *holder.allocation->owner;
    Tail tail = holder.tail;
    if (!owner.details.pod_uid.empty()) tail.attributes["pod_uid"] = owner.details.pod_uid;
    if (const auto use = use_by(owner.name, target.device, memory)) out.sample({target.head, tail.text()}, *use);
  }
  return true;
}

}  // namespace gpumeter::dcgm

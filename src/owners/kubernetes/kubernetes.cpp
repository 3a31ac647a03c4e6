#include "owners/kubernetes/kubernetes.hpp"

#include "owners/kubernetes/access.hpp"
#include "owners/kubernetes/node_files.hpp"

namespace gpumeter::owners::kubernetes {

Kubernetes::Kubernetes(const ContextPtr& context)
    : context_(context),
      files_(context, "pod_files", NodeFiles(context)),
      slices_(context, "resource_slices",
              [context](const std::string&, std::monostate) -> Result<std::optional<DraDevices>> {
                auto devices = list_dra_devices(context->config);
                context->report("resource_slices", outcome_of(devices));
                return devices ? std::optional(std::move(*devices)) : std::nullopt;
              }) {
  if (context->config.needs.kubelet) kubelet_.emplace(context, [context] { return poll_kubelet(*context); });
  if (has_api(context->config)) {
    std::thread([context, watch = watch_] { follow_pods(*context, watch->pods, watch->stop); }).detach();
  }
}

Kubernetes::Answer Kubernetes::container(const std::string& id, const std::string& pod_uid, Seconds now) {
  if (OwnerPtr owner = watch_->pods.by_container_id(id)) return {owner};
  const auto answer = files_.ask(id, now, pod_uid);
  if (!answer.value) return {nullptr, answer.known_missing};
  // The API has more to say of a container whose status has yet to give its id.
  const OwnerName& name = answer.value->name;
  const PodPtr pod = watch_->pods.by_name(name.pod_namespace, name.pod);
  const bool same_pod = pod && (pod_uid.empty() || pod->cgroup_uid == pod_uid);
  const Pod::Container* listed = same_pod ? pod->container_named(name.container) : nullptr;
  return {listed != nullptr ? listed->owner : answer.value};
}

OwnerPtr Kubernetes::pod_alone(const std::string& pod_uid) const {
  const PodPtr pod = watch_->pods.by_cgroup_uid(pod_uid);
  if (!pod || pod->containers.empty()) return nullptr;
  if (pod->containers.size() == 1) return pod->containers.front().owner;
  Owner owner = *pod->containers.front().owner;
  owner.name.container.clear();
  owner.details.image.clear();
  return std::make_shared<const Owner>(std::move(owner));
}

bool Kubernetes::watches_pods() const { return has_api(context_->config); }
bool Kubernetes::can_name_pods() const { return watches_pods() || NodeFiles::exist(context_->config); }

/// Nothing while the answer is on its way. Device names have changed before, so they are only the second choice.
std::optional<DeviceId> Kubernetes::dra_device(const Terms::DraClaim& claim, Seconds now) {
  if (has_api(context_->config)) {
    const auto answer = slices_.ask("", now);
    if (!answer.value && !answer.known_missing) return std::nullopt;
    if (answer.value) {
      const auto found = answer.value->by_pool_and_name.find(claim.pool + "/" + claim.device);
      if (found != answer.value->by_pool_and_name.end()) return found->second;
    }
  }
  return parse_dra_name(claim.device);
}

bool Kubernetes::add_grants(std::vector<Grant>& grants, Seconds now) {
  for (const PodPtr& pod : watch_->pods.placed_by_hami()) {
    for (const Pod::Container& container : pod->containers) {
      for (const DeviceId& device : container.hami_devices) grants.push_back({container.owner, device});
    }
  }
  const auto holdings = kubelet_ ? kubelet_->latest() : nullptr;
  if (!holdings) return false;
  for (const Holding& holding : *holdings) {
    const PodPtr pod = watch_->pods.by_name(holding.name.pod_namespace, holding.name.pod);
    // Old kubelets list pods that have finished. Under HAMi the kubelet's id can name the wrong GPU.
    if (pod && (pod->finished || pod->placed_by_hami)) continue;
    const Pod::Container* listed = pod ? pod->container_named(holding.name.container) : nullptr;
    const OwnerPtr owner = listed != nullptr ? listed->owner : make_owner(holding.name);
    for (const auto& [device, terms] : holding.devices) grants.push_back({owner, device, {holdings, &terms}});
    for (const Terms& terms : holding.claims) {
      if (auto device = dra_device(*terms.claim, now))
        grants.push_back({owner, std::move(*device), {holdings, &terms}});
    }
  }
  // While the kubelet is silent, a pod that it has not listed may simply be new.
  return context_->works("kubelet");
}

void Kubernetes::tidy(Seconds now) {
  watch_->pods.forget_deleted(now);
  files_.tidy(now);
  slices_.tidy(now);
}

}  // namespace gpumeter::owners::kubernetes

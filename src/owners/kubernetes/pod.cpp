#include "owners/kubernetes/pod.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "net/json.hpp"

namespace gpumeter::owners::kubernetes {
namespace {

using net::Json;

/// A ReplicaSet is its Deployment's name and the hash of the pod's template. A CronJob's Job is served as the Job,
/// since its name only suggests the CronJob.
void find_controller(Json metadata, OwnerDetails& details) {
  for (const Json reference : metadata["ownerReferences"].items()) {
    if (!reference["controller"].is_true()) continue;
    details.controller_kind = reference["kind"].text();
    details.controller_name = reference["name"].text();
    const std::string suffix = "-" + metadata["labels"]["pod-template-hash"].text();
    if (details.controller_kind == "ReplicaSet" && suffix.size() > 1 && details.controller_name.ends_with(suffix)) {
      details.controller_kind = "Deployment";
      details.controller_name.resize(details.controller_name.size() - suffix.size());
    }
  }
}

OwnerDetails details_of(Json metadata, const Config& config) {
  OwnerDetails details{.pod_uid = metadata["uid"].text()};
  find_controller(metadata, details);
  for (const auto& [key, value] : metadata["labels"].members()) {
    const auto allows = [&key](std::string_view pattern) {
      return pattern.ends_with('*') ? key.starts_with(pattern.substr(0, pattern.size() - 1)) : key == pattern;
    };
    if (std::ranges::any_of(config.pod_labels, allows)) details.labels.emplace_back(key, value.text());
    const auto& copies = config.needs.copies_pod_label;
    if (copies && copies(key)) details.copied_labels.emplace_back(key, value.text());
  }
  std::ranges::sort(details.labels);
  std::ranges::sort(details.copied_labels);
  return details;
}

void add_containers(Pod& pod, Json specs, Json statuses, OwnerDetails details) {
  const auto known = statuses.items();
  for (const Json spec : specs.items()) {
    const std::string name = spec["name"].text();
    details.image = spec["image"].text();
    Pod::Container& container = pod.containers.emplace_back(
        Pod::Container{make_owner({OwnerKind::pod, pod.pod_namespace, pod.name, name}, details)});
    for (const Json status : known) {
      if (status["name"].text() != name) continue;
      for (const Json url : {status["containerID"], status["lastState"]["terminated"]["containerID"]}) {
        if (const std::string text = url.text(); text.contains("://"))
          container.ids.emplace_back(cut(text, "://").second);
      }
    }
  }
}

/// HAMi's scheduler chooses the GPU, and writes "uuid,type,MiB,percent:" for each device and ";" after each container.
/// Its newer releases count init containers first. Those hold nothing once the pod runs.
void add_hami_devices(Pod& pod, Json annotations, std::size_t init_count, std::size_t main_count) {
  const std::string allocated = annotations["hami.io/vgpu-devices-allocated"].text();
  auto entries = split(allocated, ';');
  if (entries.back().empty()) entries.pop_back();
  pod.placed_by_hami = !entries.empty();
  const std::size_t skipped = entries.size() > main_count ? init_count : 0;
  const auto slices = net::parse_json(annotations["hami.io/vgpu-mig-allocations"].text()).value_or(nullptr);

  for (std::size_t entry = skipped; entry < std::min(entries.size(), skipped + main_count); ++entry) {
    std::vector<DeviceId>& devices = pod.containers[init_count + entry - skipped].hami_devices;
    for (const Json slice : Json(slices).items()) {
      if (slice["containerIndex"].integer() != static_cast<std::int64_t>(entry)) continue;
      const std::string uuid = slice["migUUID"].text();
      devices.push_back(uuid.empty() ? DeviceId{.unknown = "a slice that HAMi has yet to make"}
                                     : DeviceId{.uuid = uuid});
    }
    if (!devices.empty()) continue;
    for (const std::string_view device : split(entries[entry], ':')) {
      // An old release names a slice as "uuid[1-2]", by a template that only it knows. That matches no GPU.
      if (auto id = parse_device_id(cut(device, ",").first)) devices.push_back(std::move(*id));
    }
  }
}

}  // namespace

const Pod::Container* Pod::container_named(std::string_view wanted) const {
  const auto found =
      std::ranges::find_if(containers, [&](const Container& one) { return one.owner->name.container == wanted; });
  return found == containers.end() ? nullptr : &*found;
}

bool Pod::operator==(const Pod& other) const {
  const auto same = [](const Container& a, const Container& b) {
    return *a.owner == *b.owner && a.ids == b.ids && a.hami_devices == b.hami_devices;
  };
  return uid == other.uid && finished == other.finished && std::ranges::equal(containers, other.containers, same);
}

Pod parse_pod(Json pod, const Config& config) {
  const Json metadata = pod["metadata"];
  const Json spec = pod["spec"];
  const Json status = pod["status"];
  const std::string phase = status["phase"].text();
  const std::string mirrored = metadata["annotations"]["kubernetes.io/config.mirror"].text();
  Pod result{.uid = metadata["uid"].text(),
             .cgroup_uid = mirrored.empty() ? metadata["uid"].text() : mirrored,
             .pod_namespace = metadata["namespace"].text(),
             .name = metadata["name"].text(),
             .finished = phase == "Succeeded" || phase == "Failed"};
  const OwnerDetails details = details_of(metadata, config);
  add_containers(result, spec["initContainers"], status["initContainerStatuses"], details);
  const std::size_t init_count = result.containers.size();
  add_containers(result, spec["containers"], status["containerStatuses"], details);
  add_hami_devices(result, metadata["annotations"], init_count, result.containers.size() - init_count);
  add_containers(result, spec["ephemeralContainers"], status["ephemeralContainerStatuses"], details);
  return result;
}

}  // namespace gpumeter::owners::kubernetes

#include "owners/kubernetes/node_files.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "net/json.hpp"

namespace gpumeter::owners::kubernetes {
namespace {

using net::Json;

using Found = Result<std::optional<Owner>>;

/// Where a runtime keeps a container's OCI configuration, and what it calls the annotations there.
struct Runtime {
  const char* folder;
  const char* file;
  const char* pod_namespace;
  const char* pod;
  const char* container;
  const char* uid;
  const char* image;
};

constexpr Runtime containerd_at(const char* folder) {
  return {folder,
          "config.json",
          "io.kubernetes.cri.sandbox-namespace",
          "io.kubernetes.cri.sandbox-name",
          "io.kubernetes.cri.container-name",
          "io.kubernetes.cri.sandbox-uid",
          "io.kubernetes.cri.image-name"};
}

constexpr std::array runtimes{
    containerd_at("run/containerd/io.containerd.runtime.v2.task/k8s.io"),
    containerd_at("run/k3s/containerd/io.containerd.runtime.v2.task/k8s.io"),
    Runtime{"run/containers/storage/overlay-containers", "userdata/config.json", "io.kubernetes.pod.namespace",
            "io.kubernetes.pod.name", "io.kubernetes.container.name", "io.kubernetes.pod.uid",
            "io.kubernetes.cri-o.ImageName"},
};

constexpr const char* log_folder = "var/log/containers";

Found from_runtime(const Config& config, const Runtime& runtime, const std::string& id) {
  const auto bundle =
      net::read_json(under(config.paths.rootfs, fmt::format("{}/{}/{}", runtime.folder, id, runtime.file)));
  if (!bundle) return std::unexpected(bundle.error());
  const auto annotation = [&](const char* key) { return Json(*bundle)["annotations"][key].text(); };
  if (annotation(runtime.pod).empty()) return std::nullopt;
  return Owner{
      {OwnerKind::pod, annotation(runtime.pod_namespace), annotation(runtime.pod), annotation(runtime.container)},
      {.image = annotation(runtime.image), .pod_uid = annotation(runtime.uid)}};
}

}  // namespace

bool NodeFiles::exist(const Config& config) {
  return first_present(config, {log_folder, runtimes[0].folder, runtimes[1].folder}).has_value();
}

/// "POD_NAMESPACE_CONTAINER-ID.log". None of the three names can hold an underscore.
Found NodeFiles::from_log_names(const std::string& container_id) {
  // One listing serves all the containers that start together.
  constexpr Seconds fresh_for = 0.4;
  if (!log_names_.contains(container_id) && steady_now() - listed_at_ > fresh_for) {
    const auto entries = list_directory(under(context_->config.paths.rootfs, log_folder));
    if (!entries)
      return entries.error().code == ENOENT ? Found(std::nullopt) : std::unexpected(entries.error().message);
    listed_at_ = steady_now();
    log_names_.clear();
    for (const DirectoryEntry& entry : *entries) {
      const auto dash = entry.name.rfind('-');
      if (dash != std::string::npos)
        log_names_.emplace(cut(entry.name.substr(dash + 1), ".").first, valid_utf8(entry.name.substr(0, dash)));
    }
  }
  const auto found = log_names_.find(container_id);
  const auto names = split(found == log_names_.end() ? std::string_view() : found->second, '_');
  if (names.size() != 3) return std::nullopt;
  return Owner{{OwnerKind::pod, std::string(names[1]), std::string(names[0]), std::string(names[2])}};
}

Found NodeFiles::operator()(const std::string& container_id, const std::string& pod_uid) {
  Found outcome = std::nullopt;
  const auto consider = [&](Found found) {
    if (!found || *found) outcome = std::move(found);
    return outcome && *outcome;
  };
  const auto in_runtime = [&](const Runtime& runtime) {
    return consider(from_runtime(context_->config, runtime, container_id));
  };
  const bool named = std::ranges::any_of(runtimes, in_runtime) || consider(from_log_names(container_id));
  if (named && (*outcome)->details.pod_uid.empty()) (*outcome)->details.pod_uid = pod_uid;
  // For a container that is not known to be a pod's, unreadable files are no failure.
  if (!named && pod_uid.empty()) return std::nullopt;
  if (outcome != std::nullopt) context_->report("pod_files", outcome_of(outcome));
  return outcome;
}

}  // namespace gpumeter::owners::kubernetes

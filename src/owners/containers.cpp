#include "owners/containers.hpp"

#include "net/json.hpp"
#include "owners/cgroup.hpp"

namespace gpumeter::owners {
namespace {

using net::Json;

using Found = Result<std::optional<Owner>>;

constexpr Seconds socket_timeout = 3;

/// A socket that has failed is left alone for this long, so that it cannot hold up each container in turn.
constexpr Seconds rest_after_failure = 5;

/// Docker's own record and its API have these two in the same place.
Found from_inspection(Json container) {
  const std::string name = container["Name"].text();
  if (name.empty()) return std::nullopt;
  return Owner{{.kind = OwnerKind::container, .container = name.substr(name.starts_with('/') ? 1 : 0)},
               {.image = container["Config"]["Image"].text()}};
}

Found from_docker_files(const Config& config, const std::string& id) {
  const auto record =
      net::read_json(under(config.paths.rootfs, fmt::format("var/lib/docker/containers/{}/config.v2.json", id)));
  return record ? from_inspection(Json(*record)) : std::unexpected(record.error());
}

Found from_podman_list(const std::string& path, const std::string& id) {
  const auto list = net::read_json(path);
  if (!list) return std::unexpected(list.error());
  for (const Json container : Json(*list).items()) {
    const auto names = container["names"].items();
    if (container["id"].text() != id || names.empty()) continue;
    const auto metadata = net::parse_json(container["metadata"].text()).value_or(nullptr);
    return Owner{{.kind = OwnerKind::container, .container = names.front().text()},
                 {.image = Json(metadata)["image-name"].text()}};
  }
  return std::nullopt;
}

Found from_podman_files(const Config& config, const std::string& id) {
  for (const char* driver : {"overlay", "vfs", "btrfs", "zfs"}) {
    for (const char* file : {"containers.json", "volatile-containers.json"}) {
      const auto path = fmt::format("var/lib/containers/storage/{}-containers/{}", driver, file);
      if (Found found = from_podman_list(under(config.paths.rootfs, path), id); found != std::nullopt) return found;
    }
  }
  return std::nullopt;
}

class Finder {
 public:
  explicit Finder(ContextPtr context) : context_(std::move(context)) {}

  /// Files come first, since they cannot hang. One that is unreadable matters only if no socket answers either.
  Found operator()(const std::string& key, unsigned uid) {
    const Config& config = context_->config;
    std::vector<std::function<Found()>> ways;
    if (is_container_id(key)) {
      ways = {[&] { return from_docker_files(config, key); }, [&] { return from_podman_files(config, key); }};
      for (const std::string& path : sockets(uid)) ways.emplace_back([&, path] { return from_socket(path, key); });
    }
    ways.emplace_back([&] { return ask_containerd(config, key); });

    Found outcome = std::nullopt;
    for (const auto& way : ways) {
      Found found = way();
      if (!found || *found) outcome = std::move(found);
      if (outcome && *outcome) break;
    }
    // A path that merely looks like one of containerd's says nothing about the runtimes.
    if (is_container_id(key) || outcome != std::nullopt) context_->report("containers", outcome_of(outcome));
    return outcome;
  }

 private:
  std::vector<std::string> sockets(unsigned uid) const {
    const Config& config = context_->config;
    std::vector<std::string> paths;
    if (!config.docker_socket.empty()) paths.push_back(config.docker_socket);
    for (const auto& path : {first_present(config, {"run/docker.sock", "var/run/docker.sock"}),
                             first_present(config, {"run/podman/podman.sock"})}) {
      if (path) paths.push_back(*path);
    }
    for (const char* rootless : {"docker.sock", "podman/podman.sock"}) {
      std::string path = under(config.paths.rootfs, fmt::format("run/user/{}/{}", uid, rootless));
      if (access(path.c_str(), F_OK) == 0) paths.push_back(std::move(path));
    }
    return paths;
  }

  /// The path has no version, since no one version suits both Docker 20 and Docker 29.
  Found from_socket(const std::string& path, const std::string& id) {
    std::erase_if(resting_, [](const auto& entry) { return steady_now() > entry.second.first; });
    if (const auto rest = resting_.find(path); rest != resting_.end()) return std::unexpected(rest->second.second);
    const auto reply = net::get_json({.socket_path = path}, fmt::format("/containers/{}/json", id), socket_timeout);
    if (reply && (reply->status == 200 || reply->status == 404)) return from_inspection(Json(reply->body));
    const auto problem = fmt::format("{}: {}", path, reply ? fmt::format("HTTP {}", reply->status) : reply.error());
    resting_[path] = {steady_now() + rest_after_failure, problem};
    return std::unexpected(problem);
  }

  ContextPtr context_;
  std::map<std::string, std::pair<Seconds, std::string>> resting_;  // by path: until when, and why
};

}  // namespace

ContainerLookup::Fetch container_finder(const ContextPtr& context) { return Finder(context); }

}  // namespace gpumeter::owners

#include "owners/cgroup.hpp"

#include <algorithm>
#include <span>
#include <tuple>

#include "base/text.hpp"

namespace gpumeter::owners {
namespace {

using Path = std::span<const std::string_view>;

constexpr std::size_t id_length = 64;
constexpr std::string_view hex_digits = "0123456789abcdef";

bool made_of(std::string_view text, std::string_view allowed) {
  return !text.empty() && text.find_first_not_of(allowed) == std::string_view::npos;
}

std::string_view without_suffix(std::string_view text, std::string_view suffix) {
  return text.ends_with(suffix) ? text.substr(0, text.size() - suffix.size()) : text;
}

/// "ID", "docker-ID.scope" or "libpod-payload-ID". The runtime's monitor, conmon, is not the container.
std::optional<std::string_view> container_id_in(std::string_view component) {
  component = without_suffix(component, ".scope");
  const auto id = component.substr(component.rfind('-') + 1);
  return is_container_id(id) && !component.contains("conmon-") ? std::optional(id) : std::nullopt;
}

/// "podUID" or "kubepods-burstable-podU_ID.slice". A static pod's uid has no dashes.
std::optional<std::string> pod_uid_in(std::string_view component) {
  component = without_suffix(component, ".slice");
  const auto start = component.rfind("pod");
  if (start == std::string_view::npos) return std::nullopt;
  std::string uid(component.substr(start + 3));
  std::ranges::replace(uid, '_', '-');
  const bool dashed = uid.size() == 36 && made_of(uid, "0123456789abcdef-");
  return dashed || (uid.size() == 32 && made_of(uid, hex_digits)) ? std::optional(uid) : std::nullopt;
}

bool is_user_manager(std::string_view component) {
  return component.starts_with("user@") && component.ends_with(".service");
}

void find_containers(Path path, Cgroup& found) {
  bool after_pod = false;
  bool has_own = false;
  for (const std::string_view component : path) {
    if (auto uid = pod_uid_in(component)) {
      found.pod_uid = std::move(*uid);
      after_pod = true;
      has_own = false;
    } else if (const auto id = container_id_in(component); id && !has_own) {
      found.container_ids.emplace(found.container_ids.begin(), *id);
      // What a pod's container starts inside itself is still that container.
      has_own = after_pod;
    }
  }
  // The pod's own monitor has no container, and must not be taken for one around the pod.
  if (after_pod && !has_own) found.container_ids.clear();
}

void find_job(Path path, Cgroup& found) {
  for (std::size_t i = 0; i < path.size(); ++i) {
    // Users can make any cgroup that they like below their own manager.
    if (is_user_manager(path[i])) return;
    std::string_view before = i > 0 ? path[i - 1] : "";
    const bool below_scope = before.ends_with("slurmstepd.scope");
    const bool below_uid = consume(before, "uid_");
    const bool above_step = i + 1 < path.size() && path[i + 1].starts_with("step_");
    if (const auto job = slurm_job_in(path[i]); job && (below_scope || below_uid || above_step)) {
      found.slurm_job = *job;
      if (below_uid) found.slurm_uid = parse_number<unsigned>(before);
      return;
    }
  }
}

void find_unit(Path path, Cgroup& found) {
  bool among_users = false;
  for (const std::string_view component : path) {
    among_users = among_users || component == "user.slice" || component.starts_with("user-");
    const bool scope = component.ends_with(".scope");
    if (is_user_manager(component)) {
      found.user_unit = true;
    } else if (scope || component.ends_with(".service")) {
      // A user's scopes are sessions and terminals, whose names mean nothing to anyone.
      const bool session =
          scope && (among_users || found.user_unit || component == "init.scope" || component.starts_with("session-"));
      if (!session) found.unit = valid_utf8(component);
      break;
    }
  }
  found.user_unit = found.user_unit && !found.unit.empty();
}

Cgroup parse_path(std::string_view text) {
  // Paths are never normalised: inside a cgroup namespace they start with "..", and only what follows has meaning.
  std::vector<std::string_view> path;
  for (const std::string_view component : split(without_suffix(text, " (deleted)"), '/')) {
    for (const std::string_view piece : split(component, ':')) {
      if (!piece.empty() && piece != "..") path.push_back(piece);
    }
  }
  Cgroup found;
  find_containers(path, found);
  find_job(path, found);
  find_unit(path, found);
  const bool could_be_task =
      path.size() == 2 && found.unit.empty() && !path[0].ends_with(".slice") && !found.has_job_or_container();
  if (could_be_task) found.containerd_task = valid_utf8(std::string(path[0]).append("/").append(path[1]));
  return found;
}

}  // namespace

bool is_container_id(std::string_view text) { return text.size() == id_length && made_of(text, hex_digits); }

std::optional<std::string_view> slurm_job_in(std::string_view component) {
  constexpr std::size_t sluid_length = 14;
  if (consume(component, "job_")) return made_of(component, "0123456789") ? std::optional(component) : std::nullopt;
  const bool sluid = component.size() == sluid_length && component.front() == 's' &&
                     made_of(component.substr(1), "0123456789ABCDEFGHJKMNPQRSTVWXYZ");
  return sluid ? std::optional(component) : std::nullopt;
}

Cgroup parse_cgroup(std::string_view text) {
  // The hierarchies of cgroup v1 can disagree, so each kind of owner is taken from the first that shows one.
  Cgroup all;
  for (const std::string_view line : split(text, '\n')) {
    const auto [controllers, path] = cut(cut(line, ":").second, ":");
    Cgroup one = parse_path(path);
    if (all.slurm_job.empty()) std::tie(all.slurm_job, all.slurm_uid) = std::tie(one.slurm_job, one.slurm_uid);
    const bool says_more = all.pod_uid.empty() && (!one.pod_uid.empty() || all.container_ids.empty());
    if (says_more) std::tie(all.pod_uid, all.container_ids) = std::tie(one.pod_uid, one.container_ids);
    // A controller's own hierarchy stops at whichever unit it was last enabled for. systemd's has the whole path.
    const bool systemds = controllers.empty() || controllers == "name=systemd";
    if (systemds && all.unit.empty()) std::tie(all.unit, all.user_unit) = std::tie(one.unit, one.user_unit);
    if (all.containerd_task.empty()) all.containerd_task = one.containerd_task;
  }
  if (all.has_job_or_container()) all.containerd_task.clear();
  return all;
}

}  // namespace gpumeter::owners

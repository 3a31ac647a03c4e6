#include "owners/claims.hpp"

namespace gpumeter::owners {
namespace {

/// A pod's status reaches the API server some seconds after its process starts.
constexpr Seconds wait_for_pod = 30;
constexpr Seconds wait_for_others = 10;

constexpr std::size_t short_id_length = 12;

/// Without systemd's PAM module, people's logins and cron jobs stay in the daemon's unit.
bool hosts_logins(std::string_view unit) {
  return unit == "ssh.service" || unit == "sshd.service" || unit == "cron.service" || unit == "crond.service" ||
         unit == "atd.service";
}

/// A job comes before a container, since the scheduler has given the GPU to the job, whatever that runs inside.
std::string key_of(const Cgroup& cgroup, unsigned uid) {
  if (!cgroup.slurm_job.empty()) return "job " + cgroup.slurm_job;
  if (!cgroup.container_ids.empty()) return "container " + cgroup.container_ids.front();
  if (!cgroup.pod_uid.empty()) return "pod " + cgroup.pod_uid;
  return fmt::format("{} {} {} {}", uid, cgroup.user_unit, cgroup.unit, cgroup.containerd_task);
}

}  // namespace

Claims::Claims(const ContextPtr& context, Users& users, kubernetes::Kubernetes& kubernetes, slurm::Slurm* slurm)
    : users_(users),
      kubernetes_(kubernetes),
      slurm_(slurm),
      containers_(context, "containers", container_finder(context)) {}

std::shared_ptr<const Claim> Claims::claim(Cgroup cgroup, unsigned uid, std::uint32_t pid, Seconds now) {
  if (slurm_ == nullptr) cgroup.slurm_job.clear();
  const std::string key = key_of(cgroup, uid);
  std::shared_ptr<Claim>& claim = claims_[key];
  if (claim) return claim;
  const bool pod = cgroup.slurm_job.empty() && !cgroup.pod_uid.empty();
  if (pod) kubernetes_.expect_new_pod();
  if (!cgroup.slurm_job.empty()) slurm_->expect_new_job();
  const Seconds wait = pod && kubernetes_.can_name_pods() ? wait_for_pod : wait_for_others;
  claim = std::make_shared<Claim>(Claim{std::move(cgroup), uid, pid, now + wait});
  const Naming naming = name(*claim, now);
  claim->owner = naming.owner ? naming.owner : make_owner({.kind = OwnerKind::pending, .container = key});
  claim->named = naming.owner && naming.final;
  any_pending_ = any_pending_ || claim->pending();
  return claim;
}

bool Claims::review(Seconds now, std::vector<Settlement>& settled) {
  bool changed = false;
  any_pending_ = false;
  for (const auto& entry : claims_) {
    Claim& claim = *entry.second;
    // A real name is never given up, whatever becomes of its source. Only its details may change.
    const Naming naming = name(claim, now);
    const bool better = naming.owner && (!claim.named || (naming.final && naming.owner->name == claim.owner->name));
    if (better && *naming.owner != *claim.owner) {
      if (claim.pending()) settled.emplace_back(claim.owner, naming.owner);
      claim.owner = naming.owner;
      changed = true;
    }
    claim.named = claim.named || (better && naming.final);
    any_pending_ = any_pending_ || claim.pending();
  }
  return changed;
}

void Claims::tidy(Seconds now) {
  std::erase_if(claims_, [](const auto& entry) { return entry.second.use_count() == 1 && !entry.second->pending(); });
  containers_.tidy(now);
}

Claims::Naming Claims::name(const Claim& claim, Seconds now) {
  const Cgroup& cgroup = claim.cgroup;
  if (!cgroup.slurm_job.empty()) return name_job(claim, now);
  if (!cgroup.container_ids.empty() || !cgroup.pod_uid.empty()) return name_container(claim, now);
  if (!cgroup.containerd_task.empty()) {
    const auto task = containers_.ask(cgroup.containerd_task, now, claim.uid);
    if (task.value) return {task.value};
    if (!task.known_missing && !task.failed && now < claim.wait_until) return {};
  }
  return name_plain(claim, now);
}

Claims::Naming Claims::name_job(const Claim& claim, Seconds now) {
  const unsigned uid = claim.cgroup.slurm_uid.value_or(claim.uid);
  const auto user = users_.name(uid, now);
  // Never final: the job's processes must have the same name as its allocation, even if that changes.
  if (OwnerPtr owner = slurm_->owner(claim.cgroup.slurm_job, claim.first_pid, now)) return {owner, false};
  if (now < claim.wait_until) return {};
  return {make_owner({.kind = OwnerKind::slurm_job,
                      .slurm_job = claim.cgroup.slurm_job,
                      .user = user.value_or(std::to_string(uid))}),
          false};
}

Claims::Naming Claims::name_container(const Claim& claim, Seconds now) {
  const std::string& pod_uid = claim.cgroup.pod_uid;
  const auto& ids = claim.cgroup.container_ids;
  for (const std::string& id : ids) {
    const bool own = &id == &ids.front();
    // Inside a cgroup namespace a pod's container can show nothing but its id, so any id may be a pod's.
    const auto in_pod = kubernetes_.container(id, own ? pod_uid : "", now);
    if (in_pod.owner) return {in_pod.owner, own};
    const bool is_pods = own && !pod_uid.empty();
    const auto container = is_pods ? ContainerLookup::Answer{} : containers_.ask(id, now, claim.uid);
    if (container.value && (in_pod.known_missing || now >= claim.wait_until)) return {container.value, own};
    const bool unknown_to_all = container.known_missing && in_pod.known_missing && !kubernetes_.watches_pods();
    if (now < claim.wait_until && !unknown_to_all) return {};
    if (OwnerPtr pod = is_pods ? kubernetes_.pod_alone(pod_uid) : nullptr) return {pod, false};
  }
  if (OwnerPtr pod = ids.empty() ? kubernetes_.pod_alone(pod_uid) : nullptr) return {pod};
  if (ids.empty() && now < claim.wait_until) return {};
  const std::string short_id = ids.empty() ? "" : ids.front().substr(0, short_id_length);
  if (pod_uid.empty()) return {make_owner({.kind = OwnerKind::container, .container = short_id}), false};
  return {make_owner({.kind = OwnerKind::pod, .pod = pod_uid, .container = short_id}, {.pod_uid = pod_uid}), false};
}

Claims::Naming Claims::name_plain(const Claim& claim, Seconds now) {
  const Cgroup& cgroup = claim.cgroup;
  const bool service = !cgroup.unit.empty() && !hosts_logins(cgroup.unit);
  if (service && !cgroup.user_unit) return {make_owner({.kind = OwnerKind::service, .unit = cgroup.unit})};
  const auto user = users_.name(claim.uid, now);
  if (!user) return {};
  // Two users' units of one name are two workloads.
  const OwnerName name = service ? OwnerName{.kind = OwnerKind::service, .user = *user, .unit = cgroup.unit}
                                 : OwnerName{.kind = OwnerKind::user, .user = *user};
  return {make_owner(name), *user != std::to_string(claim.uid) && cgroup.containerd_task.empty()};
}

}  // namespace gpumeter::owners

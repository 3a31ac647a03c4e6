#include "owners/kubernetes/pod_store.hpp"

#include <unordered_set>

namespace gpumeter::owners::kubernetes {
namespace {

constexpr Seconds kept_after_deletion = 60;

std::string name_key(const std::string& pod_namespace, const std::string& name) { return pod_namespace + "/" + name; }

template <class Map>
typename Map::mapped_type value_at(const Map& map, const std::string& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : found->second;
}

template <class Map>
void erase_if_it_is(Map& map, const std::string& key, const typename Map::mapped_type& value) {
  if (value_at(map, key) == value) map.erase(key);
}

}  // namespace

bool PodStore::put(Pod pod) {
  const std::scoped_lock lock(mutex_);
  return put_locked(std::move(pod));
}

bool PodStore::put_locked(Pod pod) {
  PodPtr& kept = by_uid_[pod.uid];
  if (kept && *kept == pod) return false;
  if (kept) unindex(kept);
  kept = std::make_shared<const Pod>(std::move(pod));
  by_cgroup_uid_[kept->cgroup_uid] = kept;
  PodPtr& named = by_name_[name_key(kept->pod_namespace, kept->name)];
  if (!named || named->finished || !kept->finished) named = kept;
  for (const Pod::Container& container : kept->containers) {
    for (const std::string& id : container.ids) by_container_id_[id] = container.owner;
  }
  return true;
}

void PodStore::unindex(const PodPtr& pod) {
  erase_if_it_is(by_cgroup_uid_, pod->cgroup_uid, pod);
  erase_if_it_is(by_name_, name_key(pod->pod_namespace, pod->name), pod);
  for (const Pod::Container& container : pod->containers) {
    for (const std::string& id : container.ids) erase_if_it_is(by_container_id_, id, container.owner);
  }
}

bool PodStore::remove(const std::string& uid, Seconds now) {
  const std::scoped_lock lock(mutex_);
  return remove_locked(uid, now);
}

bool PodStore::remove_locked(const std::string& uid, Seconds now) {
  const PodPtr pod = value_at(by_uid_, uid);
  if (!pod || !deleted_at_.try_emplace(uid, now).second) return false;
  Pod ended = *pod;
  ended.finished = true;
  return put_locked(std::move(ended));
}

bool PodStore::replace_all(std::vector<Pod> pods, Seconds now) {
  const std::scoped_lock lock(mutex_);
  std::unordered_set<std::string> gone;
  for (const auto& [uid, pod] : by_uid_) gone.insert(uid);
  for (const Pod& pod : pods) gone.erase(pod.uid);
  bool changed = false;
  for (const std::string& uid : gone) changed = remove_locked(uid, now) || changed;
  for (Pod& pod : pods) {
    deleted_at_.erase(pod.uid);
    changed = put_locked(std::move(pod)) || changed;
  }
  return changed;
}

void PodStore::forget_deleted(Seconds now) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(deleted_at_, [&](const auto& entry) {
    if (now - entry.second < kept_after_deletion) return false;
    unindex(by_uid_.at(entry.first));
    by_uid_.erase(entry.first);
    return true;
  });
}

OwnerPtr PodStore::by_container_id(const std::string& id) const {
  const std::scoped_lock lock(mutex_);
  return value_at(by_container_id_, id);
}

PodPtr PodStore::by_cgroup_uid(const std::string& uid) const {
  const std::scoped_lock lock(mutex_);
  return value_at(by_cgroup_uid_, uid);
}

PodPtr PodStore::by_name(const std::string& pod_namespace, const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  return value_at(by_name_, name_key(pod_namespace, name));
}

std::vector<PodPtr> PodStore::placed_by_hami() const {
  const std::scoped_lock lock(mutex_);
  std::vector<PodPtr> pods;
  for (const auto& [uid, pod] : by_uid_) {
    if (pod->placed_by_hami && !pod->finished) pods.push_back(pod);
  }
  return pods;
}

}  // namespace gpumeter::owners::kubernetes

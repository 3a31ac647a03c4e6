#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "base/clock.hpp"
#include "owners/kubernetes/pod.hpp"

namespace gpumeter::owners::kubernetes {

using PodPtr = std::shared_ptr<const Pod>;

/// This node's pods as the API server last told of them. Any thread may use it.
class PodStore {
 public:
  // Each of these returns whether anything that is kept has changed.
  bool put(Pod pod);
  bool remove(const std::string& uid, Seconds now);
  bool replace_all(std::vector<Pod> pods, Seconds now);

  /// A deleted pod is kept for a while, as finished, since its processes can outlast it.
  void forget_deleted(Seconds now);

  OwnerPtr by_container_id(const std::string& id) const;
  PodPtr by_cgroup_uid(const std::string& uid) const;

  /// Names are reused, so this is the newest that has it.
  PodPtr by_name(const std::string& pod_namespace, const std::string& name) const;

  std::vector<PodPtr> placed_by_hami() const;

 private:
  bool put_locked(Pod pod);
  bool remove_locked(const std::string& uid, Seconds now);
  void unindex(const PodPtr& pod);

  mutable std::mutex mutex_;
  std::unordered_map<std::string, PodPtr> by_uid_;
  std::unordered_map<std::string, PodPtr> by_cgroup_uid_;
  std::unordered_map<std::string, PodPtr> by_name_;
  std::unordered_map<std::string, OwnerPtr> by_container_id_;
  std::map<std::string, Seconds> deleted_at_;
};

}  // namespace gpumeter::owners::kubernetes

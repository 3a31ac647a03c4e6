#pragma once

#include "owners/cgroup.hpp"
#include "owners/kubernetes/api.hpp"
#include "owners/kubernetes/kubelet.hpp"
#include "owners/lookup.hpp"

namespace gpumeter::owners::kubernetes {

/// Pods and their allocations, from whichever of the API server, the node's files and the kubelet answer.
class Kubernetes {
 public:
  explicit Kubernetes(const ContextPtr& context);
  Kubernetes(const Kubernetes&) = delete;
  Kubernetes& operator=(const Kubernetes&) = delete;
  ~Kubernetes() { watch_->stop.stop(); }

  struct Answer {
    OwnerPtr owner;
    bool known_missing = false;  ///< from the node's files
  };
  Answer container(const std::string& id, const std::string& pod_uid, Seconds now);

  /// For a container that nothing has named: its pod, if that is known.
  OwnerPtr pod_alone(const std::string& pod_uid) const;

  bool watches_pods() const;

  /// Whether there is anything here that could name a pod.
  bool can_name_pods() const;

  /// Returns whether those are all the allocations that there are.
  bool add_grants(std::vector<Grant>& grants, Seconds now);

  void expect_new_pod() {
    if (kubelet_) kubelet_->poll_soon();
  }
  void tidy(Seconds now);

 private:
  struct Watch {
    PodStore pods;
    Alarm stop;
  };

  std::optional<DeviceId> dra_device(const Terms::DraClaim& claim, Seconds now);

  ContextPtr context_;
  std::shared_ptr<Watch> watch_ = std::make_shared<Watch>();
  Lookup<Owner, std::string> files_;
  Lookup<DraDevices> slices_;
  std::optional<Poller<Holdings>> kubelet_;
};

}  // namespace gpumeter::owners::kubernetes

#pragma once

#include "owners/cgroup.hpp"
#include "owners/containers.hpp"
#include "owners/kubernetes/kubernetes.hpp"
#include "owners/slurm/slurm.hpp"

namespace gpumeter::owners {

/// The processes that have the same owner as far as /proc can tell, and the best name for it so far.
struct Claim {
  Cgroup cgroup;
  unsigned uid = 0;
  std::uint32_t first_pid = 0;
  Seconds wait_until = 0;  ///< for a name, before one is made from what the cgroup says
  OwnerPtr owner{};
  bool named = false;

  bool pending() const { return owner->name.kind == OwnerKind::pending; }
};

/// A pending owner, and the name that it has got.
using Settlement = std::pair<OwnerPtr, OwnerPtr>;

/// Finds names for claims by asking each source.
class Claims {
 public:
  /// Without `slurm`, a job's processes belong to their user.
  Claims(const ContextPtr& context, Users& users, kubernetes::Kubernetes& kubernetes, slurm::Slurm* slurm);

  std::shared_ptr<const Claim> claim(Cgroup cgroup, unsigned uid, std::uint32_t pid, Seconds now);

  /// Asks the sources again. Returns whether any owner changed.
  bool review(Seconds now, std::vector<Settlement>& settled);

  bool any_pending() const { return any_pending_; }

  /// Drops the claims that no process has any more, unless a name is still owed.
  void tidy(Seconds now);

 private:
  struct Naming {
    OwnerPtr owner;
    bool final = true;  ///< false for a name that a better one may replace
  };

  Naming name(const Claim& claim, Seconds now);
  Naming name_job(const Claim& claim, Seconds now);
  Naming name_container(const Claim& claim, Seconds now);
  Naming name_plain(const Claim& claim, Seconds now);

  Users& users_;
  kubernetes::Kubernetes& kubernetes_;
  slurm::Slurm* slurm_;
  ContainerLookup containers_;
  std::map<std::string, std::shared_ptr<Claim>> claims_;
  bool any_pending_ = false;
};

}  // namespace gpumeter::owners

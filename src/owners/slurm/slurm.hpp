#pragma once

#include "owners/lookup.hpp"
#include "owners/poller.hpp"
#include "owners/slurm/tree.hpp"
#include "owners/users.hpp"

namespace gpumeter::owners::slurm {

/// Slurm's jobs and their allocations, from the node's cgroups and, where it answers, the controller.
class Slurm {
 public:
  Slurm(const ContextPtr& context, Users& users);

  /// `key` is a job id or a SLUID. Null while the job's id or user is unknown.
  OwnerPtr owner(const std::string& key, std::uint32_t known_task, Seconds now);

  /// Returns whether allocations are known at all.
  bool add_grants(std::vector<Grant>& grants, Seconds now);

  /// Whether some job had no name yet when the grants were last added.
  bool awaits_a_job() const { return awaits_a_job_; }

  void expect_new_job() { tree_.poll_soon(); }
  void tidy(Seconds now) { jobs_.tidy(now); }

  /// What the poll of the controller is told of the jobs that have cgroups.
  struct Seen {
    std::mutex mutex;
    std::string node;  ///< empty until this proves to be one of Slurm's
    std::set<std::string> ids;
    std::set<unsigned> gpus;
  };

  /// Where to look for a job.
  struct Hint {
    std::shared_ptr<const Tree> tree;
    std::uint32_t known_task = 0;
  };

 private:
  OwnerPtr owner_of(const Job& job, Seconds now);
  void tell_controller_poll(const Tree& tree, std::set<std::string> ids, std::set<unsigned> gpus);

  ContextPtr context_;
  Users& users_;
  Poller<Tree> tree_;
  Lookup<Job, Hint> jobs_;
  std::shared_ptr<Seen> seen_ = std::make_shared<Seen>();
  std::optional<Poller<std::set<std::string>>> taskless_;
  bool awaits_a_job_ = false;
};

}  // namespace gpumeter::owners::slurm

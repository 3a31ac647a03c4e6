#pragma once

// What the node itself shows of Slurm: its cgroups, its tasks and gres.conf.

#include <map>

#include "owners/config.hpp"
#include "owners/procfs.hpp"
#include "owners/slurm/job.hpp"

namespace gpumeter::owners::slurm {

struct JobFolder {
  std::string path{};
  std::optional<unsigned> uid{};

  bool operator==(const JobFolder&) const = default;
};

struct Tree {
  std::string node{};                       ///< Slurm's name for this one
  std::map<std::string, JobFolder> jobs{};  ///< by id or SLUID
  std::vector<std::optional<unsigned>> minors{};

  bool operator==(const Tree&) const = default;
};

/// Nothing if this shows no sign of being one of Slurm's nodes, and is not `known` to be.
std::optional<Tree> scan_tree(const Config& config, bool known);

/// What the job's step daemons and tasks say. `known_task` helps where the cgroups cannot be seen.
Job inspect_job(const Procfs& procfs, const std::string& key, const JobFolder& folder, std::uint32_t known_task);

}  // namespace gpumeter::owners::slurm

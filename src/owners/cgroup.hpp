#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpumeter::owners {

/// What a process's cgroups say about its owner. Any of it may be empty.
struct Cgroup {
  std::string slurm_job{};  ///< a job id, or a SLUID
  std::optional<unsigned> slurm_uid{};
  std::string pod_uid{};
  std::vector<std::string> container_ids{};  ///< the process's own, then those around it
  std::string containerd_task{};             ///< "NAMESPACE/NAME", if the path could be one of plain containerd's
  std::string unit{};                        ///< none for a login session
  bool user_unit = false;

  bool has_job_or_container() const { return !slurm_job.empty() || !pod_uid.empty() || !container_ids.empty(); }
  bool operator==(const Cgroup&) const = default;
};

/// Reads the text of /proc/PID/cgroup.
Cgroup parse_cgroup(std::string_view text);

bool is_container_id(std::string_view text);

/// The job id or SLUID that a folder of Slurm's cgroups is named for.
std::optional<std::string_view> slurm_job_in(std::string_view component);

}  // namespace gpumeter::owners

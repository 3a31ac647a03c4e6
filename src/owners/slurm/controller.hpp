#pragma once

#include "base/result.hpp"
#include "owners/slurm/job.hpp"

namespace gpumeter::owners::slurm {

/// slurmctld, through its commands. Its word is final, but each question loads it.
class Controller {
 public:
  /// Nothing unless scontrol and squeue are in one of the folders, which are separated by colons.
  static std::optional<Controller> find(std::string_view folders);

  /// `key` is a job id or a SLUID.
  Result<Job> job(const std::string& key, const std::string& node) const;

  Result<unsigned> gpus_in_use(const std::string& node) const;
  Result<std::set<std::string>> running_jobs(const std::string& node) const;

 private:
  explicit Controller(std::string folder) : folder_(std::move(folder)) {}
  Result<std::string> run(std::vector<std::string> arguments) const;

  std::string folder_;
};

}  // namespace gpumeter::owners::slurm

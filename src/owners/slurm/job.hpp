#pragma once

#include <optional>
#include <set>
#include <string>

#include "owners/devices.hpp"

namespace gpumeter::owners::slurm {

struct Job {
  std::string id{};
  std::optional<unsigned> uid{};
  std::string user{};  ///< only the controller gives the name
  std::string account{};
  std::set<unsigned> gpu_indexes{};  ///< Slurm's own numbers
  std::set<DeviceId> gpu_uuids{};    ///< where the job's environment has them, as it does under MIG
  bool described = false;            ///< by the controller or its environment, so that having no GPUs means just that

  /// Without the controller, each new step can show more.
  bool provisional = true;

  bool operator==(const Job&) const = default;
};

}  // namespace gpumeter::owners::slurm

#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "model/catalog.hpp"

namespace gpumeter {

/// A folder in which a scheduler's prolog lists each GPU's jobs. A file that is over a limit is ignored.
struct JobFileFolder {
  std::string path{};  ///< empty for none
  std::size_t largest_file = 65536;
  std::size_t longest_id = 256;
  std::size_t most_jobs = 64;
};

/// What the outputs ask of the agent, which does nothing else. Only `readings` may change while it runs.
struct Needs {
  ReadingSet readings{};

  bool ledger = false;          ///< workloads, with Slurm's among them
  bool process_owners = false;  ///< from /proc and the container runtimes
  bool kubelet = false;
  bool kubernetes_api = false;
  bool allocations = false;  ///< listed on each GPU of a Snapshot
  std::function<bool(std::string_view key)> copies_pod_label{};
  JobFileFolder job_folder{};

  bool health = false;  ///< verdicts, the GPUs on the bus, and regard for one that sleeps
  bool denials = false;
  bool history = false;
  bool at_once = false;  ///< someone waits for the first Snapshot that is whole

  bool driver_counts = false;
  bool tallies = false;
  Seconds xid_window = 0;
  Seconds throttle_window = 0;

  bool has_owners() const { return process_owners || kubelet || !job_folder.path.empty(); }
};

}  // namespace gpumeter

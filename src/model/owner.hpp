#pragma once

// Who uses a GPU, and what they have used of it.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/sample.hpp"

namespace gpumeter {

enum class OwnerKind : std::uint8_t {
  pod,
  container,
  slurm_job,
  service,
  user,
  unattributed,
  idle,
  other,    ///< the sum of the workloads that are over the cap
  pending,  ///< its name is on its way; it has no series until then
};

std::string_view name_of(OwnerKind kind);

/// What tells workloads apart: the labels of their series.
struct OwnerName {
  OwnerKind kind = OwnerKind::unattributed;
  std::string pod_namespace{};
  std::string pod{};
  std::string container{};  ///< for a pending owner, whatever tells it from the others
  std::string slurm_job{};
  std::string user{};
  std::string unit{};

  auto operator<=>(const OwnerName&) const = default;
};

using PodLabels = std::vector<std::pair<std::string, std::string>>;

/// What may change, or arrive late, without making a new workload.
struct OwnerDetails {
  std::string image{};
  std::string account{};
  std::string pod_uid{};
  std::string controller_kind{};
  std::string controller_name{};
  PodLabels labels{};
  PodLabels copied_labels{};  ///< dcgm-exporter's choice, which must not show where `labels` does

  bool operator==(const OwnerDetails&) const = default;
};

struct Owner {
  OwnerName name{};
  OwnerDetails details{};

  bool operator==(const Owner&) const = default;
};

using OwnerPtr = std::shared_ptr<const Owner>;

inline OwnerPtr make_owner(OwnerName name, OwnerDetails details = {}) {
  return std::make_shared<const Owner>(Owner{std::move(name), std::move(details)});
}

/// The one owner of a kind that has no name: unattributed, idle or other.
const OwnerPtr& nameless(OwnerKind kind);

struct Process {
  /// Processes that are on a GPU for the sake of others.
  enum class Role : std::uint8_t { ordinary, mps_server, display_server };

  ProcessSample use{};
  OwnerPtr owner = nameless(OwnerKind::unattributed);
  Role role = Role::ordinary;
  std::string command{};  ///< the kernel's short name; empty if the pid could not be resolved
  std::string user{};
  std::optional<double> cpu{};  ///< cores
  std::optional<double> resident_bytes{};

  bool resolved() const { return owner->name.kind != OwnerKind::unattributed; }
};

/// How the kubelet has given a device.
struct Terms {
  struct DraClaim {
    std::string name;
    std::string claim_namespace;
    std::string pool;
    std::string device;

    auto operator<=>(const DraClaim&) const = default;
  };

  std::vector<std::string> replicas{};  ///< of a device that its plugin shares out
  std::optional<DraClaim> claim{};

  bool operator==(const Terms&) const = default;
};

constexpr std::string_view dra_driver = "gpu.nvidia.com";

/// A scheduler has given a GPU, or one slice of it, to this owner.
struct Allocation {
  OwnerPtr owner;
  std::optional<unsigned> gpu_instance{};
  std::shared_ptr<const Terms> terms{};  ///< null unless it is the kubelet's

  bool operator==(const Allocation& other) const {
    return gpu_instance == other.gpu_instance && terms == other.terms && *owner == *other.owner;
  }
};

inline void add_if_known(std::optional<double>& sum, const std::optional<double>& more) {
  if (more) sum = sum.value_or(0) + *more;
}

/// One owner's account on one GPU or slice.
struct Workload {
  /// Empty for a workload that has ended, and on a GPU that is down.
  struct Present {
    std::optional<double> memory{};
    std::optional<double> utilization{};
    std::optional<bool> allocated{};
    std::optional<Seconds> idle{};
  };

  OwnerPtr owner;
  std::optional<unsigned> gpu_instance{};
  Seconds started_at = 0;  ///< when its counters were 0, on the wall clock
  Seconds held = 0;
  std::optional<Seconds> busy{};
  std::optional<double> joules{};
  Present now{};
};

struct SourceStatus {
  std::string name;
  std::string problem;  ///< empty if it works
};

/// The job ids in each job file, by the file's name: "GPU" or "GPU.INSTANCE".
using JobFiles = std::map<std::string, std::vector<std::string>>;

/// How well owners are known.
struct Attribution {
  std::vector<SourceStatus> sources{};
  unsigned unmapped_allocations = 0;
  std::shared_ptr<const JobFiles> job_files{};
  bool settling = false;  ///< some source has yet to answer

  /// Null unless that source is in use.
  const SourceStatus* source(std::string_view name) const;
};

}  // namespace gpumeter

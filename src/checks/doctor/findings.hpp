#pragma once

#include "agent/config.hpp"
#include "model/snapshot.hpp"

namespace gpumeter::checks {

struct Finding {
  enum class Grade : std::uint8_t {
    ok,
    note,  ///< something is absent, and that is usual
    problem,
  };

  Grade grade;
  std::string what;
  std::string evidence{};  ///< the call or path, and what it answered
  std::string fix{};

  bool operator==(const Finding&) const = default;
};

using Findings = std::vector<Finding>;

Findings examine_driver(const DriverStatus& driver, const Paths& paths);
Finding examine_kernel_log(const Snapshot& snapshot);
Findings examine_gpu(const Gpu& gpu, const AgentConfig& config);

/// The sources that have reported, and then those that this host seems to have no use for.
Findings examine_sources(const Snapshot& snapshot);
Findings unused_sources(const Snapshot& snapshot, const owners::Config& config);

/// Takes out what names a host, a person, a server, a workload or a card.
std::string redacted(std::string text, const std::string& host);

}  // namespace gpumeter::checks

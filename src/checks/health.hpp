#pragma once

#include "views/feed.hpp"

namespace gpumeter::checks {

struct HealthOptions {
  views::FeedOptions feed;
  bool as_json = false;
  bool for_npd = false;

  int exit_status(HealthStatus status) const;
};

/// Prints each GPU's verdict under a first line that sums them up. Returns the worst.
Result<HealthStatus> health(const HealthOptions& options);

}  // namespace gpumeter::checks

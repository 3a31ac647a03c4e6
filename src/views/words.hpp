#pragma once

// What the terminal views call owners, drivers and faults.

#include "model/snapshot.hpp"
#include "views/table.hpp"

namespace gpumeter::views {

/// "pod serving/chat-0", "job 4211 (mlteam)", "user guest". It is untrusted text.
std::string owner_text(const OwnerName& name);

/// "H100 80GB HBM3" for "NVIDIA H100 80GB HBM3".
std::string_view short_name(std::string_view gpu_name);

/// "  driver 590.48.01  CUDA 13.1", as far as they are known.
std::string versions_text(const DriverStatus& driver);

/// What is wrong with the driver, and what to do; empty if nothing is.
std::string driver_text(const DriverStatus& driver);

/// "The GPU is lost; reboot the host".
std::string problem_text(const Problem& problem);
Cell problem_note(const Problem& problem);

/// A note on each thing that a Snapshot lacks: GPUs, or a source of owners.
std::vector<Cell> gaps_in(const Snapshot& snapshot);

}  // namespace gpumeter::views

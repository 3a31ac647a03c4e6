#pragma once

#include "model/snapshot.hpp"
#include "net/json.hpp"

namespace gpumeter::views {

/// Reads what /api/v1/snapshot writes. What a later agent has added is skipped, and what is out of bounds is absent.
std::optional<Snapshot> read_snapshot(net::Json json);

}  // namespace gpumeter::views

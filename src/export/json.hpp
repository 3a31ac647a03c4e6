#pragma once

#include <string>

#include "model/snapshot.hpp"

namespace gpumeter {

/// The body of /api/v1/snapshot, which docs/api.md describes.
void write_json(const Snapshot& snapshot, std::string& out);

}  // namespace gpumeter

#pragma once

#include "views/feed.hpp"

namespace gpumeter::checks {

/// Prints why each reading and owner source is missing, and the fix. Returns whether all is well.
Result<bool> doctor(const views::FeedOptions& options);

}  // namespace gpumeter::checks

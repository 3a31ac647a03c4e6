#pragma once

#include "views/feed.hpp"

namespace gpumeter::views {

/// Prints one table, or JSON. It fails if no host has a driver that answers.
Result<> status(const FeedOptions& options, bool as_json);

}  // namespace gpumeter::views

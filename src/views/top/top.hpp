#pragma once

#include "views/feed.hpp"

namespace gpumeter::views {

/// The full-screen view, until the user leaves it.
Result<> top(const FeedOptions& options);

}  // namespace gpumeter::views

#include "views/top/top.hpp"

namespace gpumeter::views {

Result<> top(const FeedOptions& /*options*/) { return failure("top is not built"); }

}  // namespace gpumeter::views

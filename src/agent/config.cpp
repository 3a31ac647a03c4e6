#include "agent/config.hpp"

#include <algorithm>

namespace gpumeter {

owners::Config AgentConfig::for_owners() const {
  owners::Config result = owners;
  result.paths = paths;
  result.needs = needs;
  result.poll_period = std::clamp(interval, 1.0, 10.0);
  return result;
}

}  // namespace gpumeter

#include "compat/gpustat/gpustat.hpp"

namespace gpumeter::compat {

int gpustat(std::span<const std::string> /*words*/, const HostReader& /*read_host*/) { return 1; }

}  // namespace gpumeter::compat

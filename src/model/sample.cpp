#include "model/sample.hpp"

namespace gpumeter {

std::string_view name_of(DriverState state) {
  constexpr auto names = parts::names("starting", "ok", "no_library", "not_loaded", "version_mismatch", "denied",
                                      "stalled", "crashed", "failed");
  return names.at(static_cast<std::size_t>(state));
}

std::string_view name_of(GpuState state) {
  constexpr auto names = parts::names("up", "lost", "stalled", "denied", "crashed", "failed", "no_driver");
  return names.at(static_cast<std::size_t>(state));
}

}  // namespace gpumeter

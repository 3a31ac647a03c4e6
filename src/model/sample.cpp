#include "model/sample.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpumeter {

std::string_view name_of(DriverState state) {
  constexpr auto names = parts::names("starting", "ok", "no_library", "not_loaded", "version_mismatch", "denied",
                                      "stalled", "crashed", "released", "asleep", "failed");
  return names.at(static_cast<std::size_t>(state));
}

std::string DriverStatus::cuda_version() const {
  return cuda_number > 0 ? fmt::format("{}.{}", cuda_number / 1000, cuda_number % 1000 / 10) : "";
}

std::string_view text_of(std::span<const TextReading> texts, Reading reading) {
  const auto found = std::ranges::find(texts, reading, &TextReading::reading);
  return found == texts.end() ? std::string_view() : found->text;
}

std::string_view name_of(GpuState state) {
  constexpr auto names = parts::names("up", "lost", "missing", "stalled", "denied", "crashed", "failed", "released",
                                      "asleep", "no_driver");
  return names.at(static_cast<std::size_t>(state));
}

}  // namespace gpumeter

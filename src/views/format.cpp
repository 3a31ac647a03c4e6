#include "views/format.hpp"

#include <fmt/core.h>

#include <cmath>

namespace gpumeter::views {

std::string bytes_text(double bytes) {
  constexpr std::string_view units = "BKMGTPE";
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  if (bytes == 0) return "0";
  return fmt::format("{:.{}f}{}", bytes, bytes < 99.95 && unit > 0 && units[unit] != 'M' ? 1 : 0, units[unit]);
}

std::string rate_text(double bytes_per_second) {
  return (bytes_per_second > 0 ? bytes_text(bytes_per_second) : "0B") + "/s";
}

std::string percent_text(double ratio) { return fmt::format("{:.0f}%", ratio * 100); }

Cell heat_cell(double celsius, bool unicode) {
  return {fmt::format("{:.0f}{}C", celsius, unicode ? "°" : ""), celsius >= 85 ? Tone::warning : Tone::plain};
}

std::string power_text(double watts, const Readings& readings) {
  const Value limit = readings.get(Reading::power_limit);
  return fmt::format("{:.0f}{}W", watts, limit ? fmt::format("/{:.0f}", *limit) : "");
}

std::string duration_text(Seconds seconds) {
  if (seconds < 120) return fmt::format("{}s", std::floor(seconds));
  if (seconds < 7200) return fmt::format("{}m", std::floor(seconds / 60));
  return seconds < 172800 ? fmt::format("{}h", std::floor(seconds / 3600))
                          : fmt::format("{}d", std::floor(seconds / 86400));
}

std::string device_text(unsigned gpu, std::optional<unsigned> slice) {
  return slice ? fmt::format("{}.{}", gpu, *slice) : std::to_string(gpu);
}

}  // namespace gpumeter::views

#pragma once

// Numbers as text, in the same forms in every terminal view.

#include "base/clock.hpp"
#include "model/readings.hpp"
#include "views/table.hpp"

namespace gpumeter::views {

/// "71.0G", "512M": binary multiples, in five columns at most.
std::string bytes_text(double bytes);

std::string rate_text(double bytes_per_second);

std::string percent_text(double ratio);

Cell heat_cell(double celsius, bool unicode);

/// "620/700W", with the limit where the readings have one.
std::string power_text(double watts, const Readings& readings);

/// "45s", "12m", "3h", "9d".
std::string duration_text(Seconds seconds);

/// "3", or "3.9" for a slice.
std::string device_text(unsigned gpu, std::optional<unsigned> slice);

}  // namespace gpumeter::views

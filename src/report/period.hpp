#pragma once

#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "base/result.hpp"

namespace gpumeter::report {

/// The time after `from`, up to and including `to`, in seconds since 1970.
struct Period {
  Seconds from = 0;
  Seconds to = 0;

  Seconds length() const { return to - from; }
  bool operator==(const Period&) const = default;
};

/// Each end is a duration before `now`, a date, a date and time, or seconds since 1970. The result is in whole seconds,
/// and ends no later than `now`.
Result<Period> parse_period(std::string_view since, std::string_view until, Seconds now);

/// RFC 3339, in UTC.
std::string time_text(Seconds time);

}  // namespace gpumeter::report

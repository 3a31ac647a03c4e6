#include "report/period.hpp"

#include <re2/re2.h>

#include <chrono>
#include <cmath>
#include <ctime>

#include <fmt/chrono.h>
#include "base/text.hpp"

namespace gpumeter::report {
namespace {

constexpr Seconds day = 86400;
constexpr Seconds longest_period = 1100 * day;

/// A smaller number is more likely a duration that lacks its unit.
constexpr Seconds earliest_timestamp = 1e9;

/// strptime would take 30 February, and the first part of anything.
std::optional<Seconds> parse_date(const std::string& text) {
  const RE2 pattern(R"((?i)(\d{4})-(\d\d)(?:-(\d\d)(?:[T ]([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.\d+)?)?)"
                    R"( ?(?:Z|([+-](?:[01]\d|2[0-3])):?([0-5]\d)?)?)?)?)");
  int year = 0;
  unsigned month = 0;
  std::string day_of_month;
  std::string hour;
  std::string minute;
  std::string second;
  std::string zone_hour;
  std::string zone_minute;
  if (!RE2::FullMatch(text, pattern, &year, &month, &day_of_month, &hour, &minute, &second, &zone_hour, &zone_minute))
    return std::nullopt;
  const auto date = std::chrono::year(year) / std::chrono::month(month) /
                    std::chrono::day(parse_number<unsigned>(day_of_month).value_or(1));
  if (!date.ok()) return std::nullopt;
  const auto number = [](std::string_view digits) { return parse_number<Seconds>(digits).value_or(0); };
  const Seconds zone = zone_hour.empty() ? 0 : (number(zone_hour.substr(1)) * 3600) + (number(zone_minute) * 60);
  return (static_cast<Seconds>(std::chrono::sys_days(date).time_since_epoch().count()) * day) + (number(hour) * 3600) +
         (number(minute) * 60) + number(second) + (zone_hour.starts_with('-') ? zone : -zone);
}

Result<Seconds> parse_time(std::string_view flag, std::string_view given, Seconds now) {
  const std::string text(trim(given));
  if (text == "now") return now;
  if (const auto number = parse_number<Seconds>(text)) {
    if (std::isfinite(*number) && *number >= earliest_timestamp) return std::floor(*number);
  } else if (const auto ago = parse_duration(text)) {
    return std::floor(now - *ago);
  } else if (const auto date = parse_date(text)) {
    return *date;
  }
  return failure("{}: `{}` is not a time such as 7d, 12h, 2027-01-31 or 2027-01-31T08:00+01:00", flag, text);
}

}  // namespace

Result<Period> parse_period(std::string_view since, std::string_view until, Seconds now) {
  now = std::floor(now);
  const auto from = parse_time("--since", since, now);
  if (!from) return std::unexpected(from.error());
  const auto to = parse_time("--until", until, now);
  if (!to) return std::unexpected(to.error());
  const Period period{*from, std::min(*to, now)};
  if (period.length() <= 0) return failure("--since must be before {}", *to < now ? "--until" : "now");
  if (period.length() > longest_period) return failure("a report covers at most {} days", longest_period / day);
  if (period.from < 0) return failure("--since is before 1970");
  return period;
}

std::string time_text(Seconds time) {
  return fmt::format("{:%FT%TZ}", fmt::gmtime(static_cast<std::time_t>(std::llround(time))));
}

}  // namespace gpumeter::report

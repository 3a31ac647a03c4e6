#include <algorithm>
#include <random>

#include "property.hpp"
#include "report/prices.hpp"
#include "report/usage.hpp"
#include "report/windows.hpp"

namespace gpumeter::report {
namespace {

constexpr Seconds linger = 300;
constexpr Seconds horizon = 30'000;
constexpr double watts = 300;
constexpr double load = 0.25;

/// One GPU's past: jobs of three users, one after another, under an agent that restarts.
struct Past {
  struct Job {
    std::string user;  // empty while it is idle
    Period period;
  };

  explicit Past(unsigned seed, int restarts) : chance(seed), interval(between(5, 90)) {
    while (jobs.empty() || jobs.back().period.to < horizon) {
      const Seconds at = jobs.empty() ? 0 : jobs.back().period.to;
      const std::string user = std::array{"", "", "ann", "bo", "cy"}.at(chance() % 5);
      jobs.push_back({user, {at, at + between(1, chance() % 2 == 0 ? 60 : 2000)}});
    }
    for (int i = 0; i < restarts; ++i) starts.push_back(between(1000, horizon - 1000));
    std::ranges::sort(starts);
  }

  Seconds between(Seconds least, Seconds most) { return std::uniform_real_distribution(least, most)(chance); }

  Seconds held(const std::string& user, Period within) const {
    Seconds sum = 0;
    for (const Job& job : jobs) {
      if (job.user == user)
        sum += std::max(std::min(job.period.to, within.to) - std::max(job.period.from, within.from), 0.0);
    }
    return sum;
  }

  /// When the account that this user has at `time` was opened, if there is one.
  std::optional<Seconds> opened(const std::string& user, Seconds agent_start, Seconds time) const {
    std::optional<Period> account;
    for (const auto& [owner, period] : jobs) {
      if (owner != user || period.to <= agent_start || period.from >= time) continue;
      const bool continues = account && period.from <= account->to;
      account = {continues ? account->from : std::max(period.from, agent_start), period.to + linger};
    }
    return account && time <= account->to ? std::optional(account->from) : std::nullopt;
  }

  /// With `moves`, each agent has another address.
  void scrape(History& history, const std::string& name, bool moves, Seconds clock_error = 0) {
    const Seconds phase = between(0.1, interval);
    for (int number = 0; phase + (number * interval) < horizon; ++number) {
      const Seconds time = phase + (number * interval);
      const auto agent = std::prev(std::ranges::lower_bound(starts, time));
      const std::string target = moves ? name + std::to_string(*agent) : name;
      const Seconds idle = held("", {*agent, time});
      history[{{OwnerKind::idle}}][target].points[time] = {.held = idle, .joules = idle * watts};
      for (const std::string user : {"ann", "bo", "cy"}) {
        const auto start = opened(user, *agent, time);
        if (!start) continue;
        const Seconds own = held(user, {*start, time});
        history[{{.kind = OwnerKind::user, .user = user}}][target].points[time] = {own, own * load, own * watts,
                                                                                   *start + clock_error};
      }
    }
  }

  std::mt19937 chance;
  Seconds interval;
  std::vector<Job> jobs;
  std::vector<Seconds> starts{0};
};

Amounts sum_for(const Usage& usage, const std::string& user) {
  Amounts sum;
  for (const Charge& charge : usage.charges) {
    if (charge.owner.name.user == user) sum.add(charge.amounts);
  }
  return sum;
}

constexpr Seconds later = 2 * horizon;

TEST(Report, EveryJobIsExactHoweverShortAndHoweverOftenScraped) {
  check_property(
      [](unsigned seed, bool twice) {
        Past past(seed, 0);
        // The last scrape then has all of the last job.
        for (auto& job : past.jobs) job.user = job.period.to > horizon - 100 ? "" : job.user;
        History history;
        const Seconds clock_error = past.between(-1000, 1000);
        past.scrape(history, "a", false, clock_error);
        if (twice) past.scrape(history, "b", false, clock_error);
        const Usage usage = usage_of(history, {-2000, horizon}, later);
        for (const std::string user : {"ann", "bo", "cy"}) {
          const Amounts sum = sum_for(usage, user);
          const Seconds truth = past.held(user, {0, horizon});
          RC_ASSERT(std::abs(sum.held - truth) < 1e-6);
          RC_ASSERT(std::abs(sum.busy.value_or(0) - (truth * load)) < 1e-6);
          RC_ASSERT(std::abs(sum.joules.value_or(0) - (truth * watts)) < 1e-3);
        }
        RC_ASSERT(usage.repeated == twice);
      },
      25);
}

TEST(Report, ARestartLosesAtMostOneScrapeAndPeriodsAddUp) {
  check_property(
      [](unsigned seed, bool twice, bool moves) {
        const int restarts = static_cast<int>(seed % 5);
        Past past(seed, restarts);
        History history;
        past.scrape(history, "a", moves);
        if (twice) past.scrape(history, "b", moves);
        const Period period{past.between(100, 900), past.between(horizon - 900, horizon - 100)};
        const Seconds middle = past.between(period.from, period.to);
        const Usage whole = usage_of(history, period, later);
        const Usage first = usage_of(history, {period.from, middle}, later);
        const Usage second = usage_of(history, {middle, period.to}, later);
        Seconds total = 0;
        for (const std::string user : {"", "ann", "bo", "cy"}) {
          const Seconds held = sum_for(whole, user).held;
          // Each end of the period can shift up to an interval between neighbours.
          const Seconds error = held - past.held(user, period);
          RC_ASSERT(error <= 2 * past.interval && -error <= (restarts + 2) * past.interval);
          RC_ASSERT(std::abs(sum_for(first, user).held + sum_for(second, user).held - held) < 1e-6);
          total += held;
        }
        RC_ASSERT(total <= period.length() + past.interval);
        RC_ASSERT(std::abs(whole.missing - std::max(period.length() - total, 0.0)) < 1e-6);
        RC_ASSERT(whole.missing <= (restarts + 1) * past.interval);
      },
      40);
}

TEST(Report, ACounterThatSlipsBackIsNotCountedAgain) {
  History history;
  for (const auto& [time, held] : {std::pair{0, 50'000}, {30, 50'030}, {60, 50'028}, {90, 50'090}})
    history[{{OwnerKind::idle}}]["a"].points[time] = {held};
  EXPECT_EQ(sum_for(usage_of(history, {0, 90}, later), "").held, 90);
}

TEST(Report, WhatIsYetToBeScrapedIsNoGap) {
  History history;
  for (const Seconds time : {0, 60, 120}) history[{{OwnerKind::idle}}]["a"].points[time] = {5000 + time};
  EXPECT_EQ(usage_of(history, {0, 170}, 170).missing, 0);
  EXPECT_EQ(usage_of(history, {0, 170}, later).missing, 50);
}

TEST(Report, WindowsAdjoinAndMostLieOnTheGrid) {
  check_property([] {
    const auto from = static_cast<Seconds>(*rc::gen::inRange(1'000'000, 1'020'000));
    const Period period{from, from + *rc::gen::element(1, 700, 1200, 1300, 7200, 9000, 604'800)};
    const auto windows = windows_of(period);
    RC_ASSERT(windows.front().from < period.from && period.from < windows.front().to);
    RC_ASSERT(windows.back().from < period.to && period.to < windows.back().to);
    for (std::size_t i = 1; i < windows.size(); ++i) {
      RC_ASSERT(windows[i].from == windows[i - 1].to && windows[i].length() > 0);
      if (i + 2 < windows.size()) RC_ASSERT(std::fmod(windows[i].to, window_length) == 0);
    }
  });
}

TEST(Report, TimesAreDurationsDatesOrTimestamps) {
  constexpr Seconds now = 1'800'000'000;  // 2027-01-15T08:00:00Z
  const auto since = [&](const char* text) { return now - parse_period(text, "now", now + 0.7).value().from; };
  EXPECT_EQ(since("7d"), 7 * 86400);
  EXPECT_EQ(since("1w12h"), 7.5 * 86400);
  EXPECT_EQ(since("1799999000"), 1000);
  EXPECT_EQ(since("2027-01-15"), 8 * 3600);
  EXPECT_EQ(since("2027-01"), (14 * 86400) + (8 * 3600));
  EXPECT_EQ(since(" 2027-01-15 07:30\r"), 1800);
  EXPECT_EQ(since("2027-01-15T07:59:58.5Z"), 2);
  EXPECT_EQ(since("2027-01-15T08:00+05:30"), 5.5 * 3600);
  EXPECT_EQ(since("2027-01-15T00:00:00-0700"), 3600);
  EXPECT_EQ(parse_period("1h", "2030-01-01", now).value().to, now);
  for (const char* bad : {"7", "", "2026-02-30", "2026-13", "01/02/2026", "2026-12-01T24:00", "2026-12-01x", "inf",
                          "0s", "2030-01-01", "1101d"})
    EXPECT_FALSE(parse_period(bad, "now", now)) << bad;
}

TEST(Report, ThePriceWithTheMostWordsOfTheModelWins) {
  const Prices prices = Prices::parse(std::vector<std::string>{"A100=2", "a100 80gb=3", "H200=5", "L4=0"}).value();
  EXPECT_EQ(prices.of("NVIDIA A100-SXM4-80GB").value(), 3);
  EXPECT_EQ(prices.of("NVIDIA A100-PCIE-40GB").value(), 2);
  EXPECT_EQ(prices.of("NVIDIA L4").value(), 0);
  for (const char* other : {"NVIDIA GH200 480GB", "NVIDIA L40S", ""}) EXPECT_FALSE(prices.of(other).value()) << other;
  for (const char* bad : {"2,50", "$2", "-1", "nan", "=2", "H100=", "H100"})
    EXPECT_FALSE(Prices::parse(std::vector<std::string>{bad})) << bad;
  EXPECT_FALSE(Prices::parse(std::vector<std::string>{"H100=1", "h100=2"}));
}

}  // namespace
}  // namespace gpumeter::report

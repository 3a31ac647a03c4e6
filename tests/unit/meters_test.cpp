#include "ledger/meters.hpp"

#include <gmock/gmock.h>

namespace gpumeter {
namespace {

using testing::ElementsAre;

/// The energy served after each of the driver's counts, which come a second apart.
std::vector<double> energy_after(std::initializer_list<double> counts, bool from_zero = false) {
  Meters meters(from_zero);
  std::vector<double> totals;
  for (const double count : counts) {
    GpuSample sample{.taken_at = static_cast<double>(totals.size()), .span = 1};
    sample.readings.set(Reading::energy, count);
    meters.apply(sample);
    totals.push_back(sample.readings.get(Reading::energy).value());
  }
  return totals;
}

TEST(Meters, FollowTheDriversCount) { EXPECT_THAT(energy_after({1e9, 1e9 + 300}), ElementsAre(1e9, 1e9 + 300)); }

TEST(Meters, CanStartAtZero) { EXPECT_THAT(energy_after({1e9, 1e9 + 300}, true), ElementsAre(0, 300)); }

TEST(Meters, CarryOnAcrossARestartAndLoseNothing) {
  EXPECT_THAT(energy_after({1e9, 100, 400, 700}), ElementsAre(1e9, 1e9, 1e9 + 400, 1e9 + 700));
}

TEST(Meters, PassOverOneJunkReading) {
  for (const double junk : {0.0, 5e8, 9e12}) {
    EXPECT_THAT(energy_after({1e9, junk, 1e9 + 600}), ElementsAre(1e9, 1e9, 1e9 + 600)) << junk;
  }
}

TEST(Meters, DoNotCountAJumpThatNoGpuCouldMake) {
  EXPECT_THAT(energy_after({1e9, 5e9, 5e9 + 300}), ElementsAre(1e9, 1e9, 1e9 + 300));
}

TEST(Meters, AddUpPowerOnlyOverTimeThatWasWatched) {
  Meters meters;
  const auto joules = [&](double watts, Seconds span) {
    GpuSample sample{.span = span};
    sample.readings.set(Reading::power, watts);
    return meters.apply(sample).joules.amount;
  };
  EXPECT_EQ(joules(100, 0), 0);
  EXPECT_EQ(joules(300, 5), 1000);
  EXPECT_EQ(joules(300, 0), 0);
}

TEST(Meters, KeepBusyTimeAcrossProbes) {
  Meters meters;
  const auto total = [&](Seconds counted, Seconds span) {
    GpuSample sample{.span = span};
    sample.readings.set(Reading::busy, counted);
    meters.apply(sample);
    return sample.readings.get(Reading::busy);
  };
  EXPECT_EQ(total(0, 0), 0.0);
  EXPECT_EQ(total(3, 5), 3.0);
  EXPECT_EQ(total(0, 0), 3.0);
  EXPECT_EQ(total(4, 5), 7.0);
}

}  // namespace
}  // namespace gpumeter

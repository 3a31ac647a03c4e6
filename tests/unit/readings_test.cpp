#include "model/readings.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "agent/quarantine.hpp"
#include "probe/cursor.hpp"

namespace gpumeter {
namespace {

TEST(Readings, AValueOutsideItsUnitIsDroppedNotClamped) {
  Readings readings;
  for (const double junk : {1.01, -0.01, std::nan("")}) {
    readings.set(Reading::utilization, junk);
    EXPECT_EQ(readings.get(Reading::utilization), std::unexpected(Absence::invalid));
  }
}

TEST(Readings, AnAbsenceReplacesEveryPart) {
  Readings readings;
  readings.set({Reading::clock, clock_part::video}, 1e9);
  readings.set({Reading::clock, clock_part::sm}, 2e9);
  readings.set(Reading::power, 70);
  EXPECT_EQ(readings.parts(Reading::clock).front().value, 2e9);
  readings.set_absent(Reading::clock, Absence::unsupported);
  EXPECT_EQ(readings.entries().size(), 1U);
  EXPECT_EQ(readings.get(Reading::power), 70.0);
}

TEST(Parts, TheLastAxisChangesFastest) {
  using Labels = std::vector<std::pair<std::string_view, std::string>>;
  EXPECT_EQ(coordinates(parts::by_link_direction, 3), (Labels{{"link", "1"}, {"direction", "receive"}}));
  EXPECT_EQ(coordinates(parts::by_ecc, ecc::part(2, 7)),
            (Labels{{"severity", "uncorrected"}, {"scope", "volatile"}, {"location", "sram"}}));
}

TEST(Cursor, StepsBackWithTheWallClock) {
  probe::Cursor cursor;
  cursor.begin_read(10, 5000);
  cursor.advance_to(5'001'000'000);
  cursor.begin_read(15, 1005);
  EXPECT_EQ(cursor.position(), 1'001'000'000U);
}

TEST(Cursor, StaysWhenTheWallClockStepsForward) {
  probe::Cursor cursor;
  cursor.begin_read(10, 5000);
  cursor.begin_read(15, 9005);
  EXPECT_EQ(cursor.position(), 5'000'000'000U);
}

TEST(Quarantine, HoldsLongerAfterARelapseAndTakesTheGpuAfterThreeCalls) {
  Quarantine quarantine;
  quarantine.blame(3, nvml::Fn::energy, 1000);
  const Seconds first = quarantine.calls_to_avoid().at(0).until - 1000;
  quarantine.blame(3, nvml::Fn::energy, 1010);
  EXPECT_EQ(quarantine.calls_to_avoid().at(0).until - 1010, 2 * first);
  quarantine.blame(3, nvml::Fn::clock, 1011);
  EXPECT_TRUE(quarantine.calls_to_avoid().back().function);
  quarantine.blame(3, nvml::Fn::bar1, 1012);
  EXPECT_FALSE(quarantine.calls_to_avoid().back().function);
}

}  // namespace
}  // namespace gpumeter

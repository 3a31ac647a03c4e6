#include "export/endpoints.hpp"

#include <gtest/gtest.h>

namespace gpumeter {
namespace {

TEST(Endpoints, ASnapshotThatWasNotReplacedInTimeIsWithheld) {
  LatestSnapshot latest;
  Endpoints endpoints(latest, {}, {});
  const auto status = [&](std::string_view path) { return endpoints.respond({path, "", ""}).status; };
  latest.set(std::make_shared<Snapshot>(Snapshot{.good_until = steady_now() + 1000}));
  EXPECT_EQ(status("/metrics"), 200U);
  latest.set(std::make_shared<Snapshot>(Snapshot{.good_until = steady_now() - 1}));
  EXPECT_EQ(status("/metrics"), 503U);
  EXPECT_EQ(status("/api/v1/snapshot"), 503U);
  EXPECT_EQ(status("/healthz"), 200U);
}

}  // namespace
}  // namespace gpumeter

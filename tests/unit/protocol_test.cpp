#include "probe/protocol.hpp"

#include "property.hpp"

namespace gpumeter::probe {
namespace {

GpuSample rich_sample() {
  GpuSample sample{.index = 3, .failed_call = "call", .taken_at = 12.5, .span = 5};
  sample.readings.set({Reading::clock, clock_part::sm}, 1.98e9);
  sample.readings.set(Reading::power, std::unexpected(Absence::denied));
  sample.slices.push_back({2, "3g.40gb", {"MIG-a", "MIG-b"}, 3.0 / 7, sample.readings});
  sample.processes.push_back({42, ProcessSample::compute, 2, 1e9, Shares{.sm = 0.5}});
  sample.processes.push_back({43});
  return sample;
}

TEST(Protocol, ASampleArrivesAsItWasSent) {
  const auto sample = std::get<GpuSample>(decode(encode(rich_sample())).value());
  EXPECT_EQ(sample.index, 3U);
  EXPECT_EQ(sample.readings.get({Reading::clock, clock_part::sm}), 1.98e9);
  EXPECT_EQ(sample.slices.at(0).readings.get(Reading::power), std::unexpected(Absence::denied));
  EXPECT_EQ(sample.slices.at(0).uuids.at(1), "MIG-b");
  EXPECT_EQ(sample.processes.at(0).shares.value().sm, 0.5);
  EXPECT_FALSE(sample.processes.at(1).memory);
}

TEST(Protocol, AMessageThatIsCutShortIsRefused) {
  const std::string bytes = encode(rich_sample());
  for (std::size_t size = 0; size < bytes.size(); ++size) EXPECT_FALSE(decode(bytes.substr(0, size))) << size;
}

TEST(Protocol, ADamagedMessageNeverYieldsAnImplausibleReading) {
  check_property(
      [](const std::vector<std::pair<std::uint16_t, char>>& damage) {
        std::string bytes = encode(rich_sample());
        for (std::size_t i = 0; i < std::min<std::size_t>(damage.size(), 3); ++i) {
          bytes[damage[i].first % bytes.size()] = damage[i].second;
        }
        const auto message = decode(bytes);
        const auto* sample = message ? std::get_if<GpuSample>(&*message) : nullptr;
        if (sample == nullptr) return;
        for (const auto& entry : sample->readings.entries()) {
          RC_ASSERT(!entry.present() || info(entry.slot.reading).plausible(entry.value));
        }
      },
      2000);
}

}  // namespace
}  // namespace gpumeter::probe

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "export/datadog/batch.hpp"
#include "export/netdata/protocol.hpp"
#include "property.hpp"

namespace gpumeter {
namespace {

using testing::HasSubstr;
using testing::Not;

rc::Gen<std::string> hostile_text() {
  return rc::gen::container<std::string>(rc::gen::elementOf(std::string("an\\\"\n\r,|#:=' ")));
}

TEST(Labels, ReadBackAsTheyWereGiven) {
  check_property([] {
    const std::vector<std::string> given{*hostile_text(), *hostile_text(), *hostile_text()};
    std::vector<std::string> read;
    for_each_label({Labels().add_even_if_empty("a", given[0]).add_even_if_empty("b", given[1]),
                    Labels().add_even_if_empty("c", given[2])},
                   [&](std::string_view /*name*/, std::string_view value) { read.emplace_back(value); });
    RC_ASSERT(read == given);
  });
}

TEST(Batch, HasOneLineAndOneTagForEachWhateverTheText) {
  check_property([] {
    datadog::Batch batch(300, "");
    const auto values = *rc::gen::container<std::vector<std::string>>(hostile_text());
    for (const std::string& value : values) batch.gauge("g", 1, {datadog::Tags().add("key", "x" + value)});
    batch.service_check("check", true, *hostile_text() + std::string(400, 'm'));
    std::string all;
    for (const auto& datagram : batch.datagrams()) {
      RC_ASSERT(datagram.text.size() <= 300U);
      all += datagram.text;
    }
    RC_ASSERT(std::ranges::count(all, '\n') == std::ssize(values) + 1);
    RC_ASSERT(std::ranges::count(all, '|') == (2 * std::ssize(values)) + 3);
    RC_ASSERT(!cut(all, "_sc|").first.contains(','));
  });
}

/// Pushes fail, series are absent for a while, and a workload comes back under its name.
TEST(CounterHistory, HandsOutEachIncreaseOnce) {
  check_property([] {
    CounterHistory history;
    Seconds now = 1000;
    Seconds started = now - 5;
    double value = 0;
    double risen = 0;
    double sent = 0;
    for (int pushes = *rc::gen::inRange(1, 38); pushes > 0; --pushes) {
      history.begin(now += 15);
      const bool is_last = pushes == 1;
      const bool restarts = *rc::gen::inRange(0, 9) == 0;
      if (!is_last && !restarts && *rc::gen::arbitrary<bool>()) continue;
      if (restarts) std::tie(started, value) = std::pair(now - 1, 0);
      const int rise = *rc::gen::inRange(0, 50);
      value += rise;
      risen += rise;
      auto& counter = history.observe("held", {}, value, {Start::Kind::known, started});
      RC_ASSERT(counter.start == started);
      if (is_last || *rc::gen::arbitrary<bool>()) sent += std::exchange(counter.unsent, 0);
    }
    RC_ASSERT(sent == risen);
  });
}

TEST(CounterHistory, DoesNotCountAgainWhatItHasForgotten) {
  CounterHistory history;
  history.begin(1000);
  EXPECT_EQ(history.observe("busy", {}, 70, {Start::Kind::known, 900}).unsent, 70);
  EXPECT_EQ(history.observe("energy", {}, 1e9, {}).unsent, 0);
  for (const Seconds now : {2000, 3000}) history.begin(now);
  EXPECT_EQ(history.observe("busy", {}, 80, {Start::Kind::known, 900}).unsent, 0);
  EXPECT_EQ(history.observe("new", {}, 5, {Start::Kind::known, 2990}).unsent, 5);
}

/// An account starts with the first interval that it covers, which may be before its namesake was last pushed.
TEST(CounterHistory, TakesAnyOtherStartForARestart) {
  CounterHistory history;
  history.begin(1000);
  history.observe("held", {}, 5, {Start::Kind::known, 695}).unsent = 0;
  history.begin(1015);
  const auto& counter = history.observe("held", {}, 17, {Start::Kind::known, 998});
  EXPECT_EQ(counter.unsent, 17);
  EXPECT_EQ(counter.start, 998);
}

TEST(Conversation, LeavesAGapAndThenRetiresWhatIsGone) {
  netdata::Conversation conversation(1, 100);
  std::vector<netdata::Chart> charts{{"a.b", "Title", "W", "family", "a.c", "line", {{"x", "x", 1}, {"y", "y", 2}}}};
  EXPECT_EQ(conversation.update(charts, 0),
            "CHART a.b '' 'Title' 'W' 'family' 'a.c' line 100 1 '' nv.plugin nv\nDIMENSION x 'x' absolute 1 1\n"
            "DIMENSION y 'y' absolute 1 1\nBEGIN a.b\nSET x = 1\nSET y = 2\nEND\n");
  charts[0].dimensions.pop_back();
  EXPECT_EQ(conversation.update(charts, 1), "BEGIN a.b 1000000\nSET x = 1\nEND\n");
  EXPECT_THAT(conversation.update(charts, 301), HasSubstr("'' nv.plugin nv\nDIMENSION y 'y' absolute 1 1 obsolete\n"));
  const auto one = std::exchange(charts[0].dimensions, {});
  EXPECT_THAT(conversation.update(charts, 602), HasSubstr("'obsolete' nv.plugin"));
  EXPECT_EQ(conversation.update(charts, 603), "");
  charts[0].dimensions = one;
  EXPECT_THAT(conversation.update(charts, 604), testing::AllOf(HasSubstr("DIMENSION x"), Not(HasSubstr("obsolete"))));
}

}  // namespace
}  // namespace gpumeter

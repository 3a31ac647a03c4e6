// These also run under ThreadSanitizer.

#include <gtest/gtest.h>
#include <sys/socket.h>

#include <map>
#include <thread>

#include "probe/session.hpp"

namespace gpumeter::probe {
namespace {

struct Pair {
  std::array<int, 2> ends = [] {
    std::array<int, 2> made{};
    socketpair(AF_UNIX, SOCK_STREAM, 0, made.data());
    return made;
  }();
  Channel near{Fd(ends[0])};
  Channel far{Fd(ends[1])};

  /// Passes messages to `done` until it returns true.
  bool receive_until(const std::function<bool(const Message&)>& done) {
    while (wait_readable(near.fd(), steady_now() + 30)) {
      const auto messages = near.receive();
      if (std::ranges::any_of(messages.value(), done)) return true;
    }
    return false;
  }
};

TEST(ThreadedChannel, LargeMessagesFromManyThreadsArriveWhole) {
  constexpr std::size_t size = 300'000;
  Pair pair;
  std::vector<std::jthread> senders;
  for (const char letter : {'a', 'b', 'c', 'd'}) {
    senders.emplace_back([&, letter] { pair.far.send(Recording{std::string(size, letter)}); });
  }
  std::map<char, std::size_t> letters;
  int messages = 0;
  ASSERT_TRUE(pair.receive_until([&](const Message& message) {
    const std::string& text = std::get<Recording>(message).scenario;
    letters[text.front()] = static_cast<std::size_t>(std::ranges::count(text, text.front()));
    return ++messages == 4;
  }));
  EXPECT_EQ(letters, (std::map<char, std::size_t>{{'a', size}, {'b', size}, {'c', size}, {'d', size}}));
}

TEST(ThreadedSession, EachGpuIsSampledAndAskedOnlyForWhatIsWanted) {
  Plan plan{.library = SIMULATOR, .interval = 0.02};
  plan.wanted.add(Reading::power_limit);
  Pair pair;
  const auto board = SharedBoard::create();
  Alarm ending;
  Demand demand(plan);
  std::jthread session([&] { run_session(plan, demand, **board, pair.far, ending); });

  std::map<unsigned, int> samples;
  EXPECT_TRUE(pair.receive_until([&](const Message& message) {
    if (const auto* sample = std::get_if<GpuSample>(&message)) {
      EXPECT_EQ(sample->readings.entries().size(), 1U);
      EXPECT_EQ(sample->readings.get(Reading::power_limit), 700.0);
      ++samples[sample->index];
    }
    return std::ranges::count_if(samples, [](const auto& entry) { return entry.second >= 3; }) == 8;
  }));
  shutdown(pair.near.fd(), SHUT_RDWR);
  ending.stop();
  session.join();
  const auto calls = [&](Fn function) { return (*board)->costs.at(static_cast<std::size_t>(function)).calls.load(); };
  EXPECT_EQ(calls(Fn::energy) + calls(Fn::samples) + calls(Fn::compute_processes_v2), 0U);
  EXPECT_EQ(calls(Fn::shutdown), 1U);
}

}  // namespace
}  // namespace gpumeter::probe

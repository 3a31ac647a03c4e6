// Owners and a ledger together, on a /proc of files and a clock that the test turns.

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <malloc.h>

#include <filesystem>
#include <fstream>

#include "base/files.hpp"
#include "ledger/ledger.hpp"
#include "owners/lookup.hpp"
#include "owners/owners.hpp"

namespace gpumeter {
namespace {

class Host {
 public:
  Host() {
    sample_.readings.set(Reading::process_count, 1);
    sample_.readings.set(Reading::process_shares, 1);
  }

  void start(std::uint32_t pid, unsigned started, const std::string& unit, char state = 'S') {
    const std::string folder = fmt::format("{}/{}", root_.path(), pid);
    std::filesystem::create_directories(folder);
    const auto overwrite = [&](const char* name, const std::string& text) {
      // In place, since truncating a file makes some file systems write it out at once.
      std::ofstream(under(folder, name), std::ios::app).flush();
      std::ofstream(under(folder, name), std::ios::in) << fmt::format("{:<100}", text);
    };
    overwrite("stat", fmt::format("{} (job) {} 1 1 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 {} 0 1 0\n", pid, state, started));
    overwrite("status", "Uid:\t0\t0\t0\t0\n");
    overwrite("cgroup", fmt::format("0::/system.slice/{}.service\n", unit));
  }

  void end(std::uint32_t pid) { std::filesystem::remove_all(fmt::format("{}/{}", root_.path(), pid)); }

  /// Returns the unit of each process.
  std::vector<std::string> round(std::vector<ProcessSample> processes, Seconds elapsed = 1) {
    now_ += elapsed;
    sample_.processes = std::move(processes);
    owners_.read_processes(sample_, now_, false);
    const auto described = owners_.processes(sample_);
    ledger.book({sample_, described, {}}, elapsed, {}, {now_, now_});
    owners_.review({}, now_);
    ledger.expire(now_);
    std::vector<std::string> units;
    units.reserve(described.size());
    for (const Process& process : described) units.push_back(process.owner->name.unit);
    return units;
  }

  AccountBudget budget{2048};
  Ledger ledger{budget};

 private:
  ScratchDirectory root_;
  owners::Owners owners_{{.paths = {root_.path(), root_.path(), root_.path(), ""}}, 3};
  GpuSample sample_;
  Seconds now_ = 100;
};

using Units = std::vector<std::string>;
const ProcessSample listed{7, ProcessSample::compute};
const ProcessSample only_sampled{7};

TEST(ThreadedOwners, AReusedPidNeverInheritsAnOwner) {
  Host host;
  host.start(7, 100, "old");
  EXPECT_EQ(host.round({listed}), Units{"old.service"});
  host.start(7, 200, "new");
  EXPECT_EQ(host.round({listed}), Units{"new.service"});
}

TEST(ThreadedOwners, TheLastLoadOfAProcessIsItsOwnersEvenIfThePidHasMovedOn) {
  Host host;
  host.start(7, 100, "old");
  host.round({listed});
  host.start(7, 200, "bystander");
  EXPECT_EQ(host.round({only_sampled}), Units{"old.service"});
}

TEST(ThreadedOwners, APidThatStaysListedAfterItsEndIsUnresolved) {
  Host host;
  host.start(7, 100, "old");
  host.round({listed});
  host.end(7);
  EXPECT_EQ(host.round({listed}), Units{"old.service"});
  EXPECT_EQ(host.round({listed}), Units{""});
}

TEST(ThreadedOwners, AMoveToAnotherCgroupIsFollowedButAnExitIsNotTakenForOne) {
  Host host;
  host.start(7, 100, "first");
  host.round({listed});
  host.start(7, 100, "second");
  EXPECT_EQ(host.round({listed}, 61), Units{"second.service"});
  host.start(7, 100, "root", 'Z');
  EXPECT_EQ(host.round({listed}, 61), Units{"second.service"});
}

TEST(Churn, AfterAHundredThousandShortJobsMemoryIsBackWhereItBegan) {
  constexpr unsigned at_once = 100;
  Host host;
  const auto heap_after = [&](unsigned first_job, unsigned jobs) {
    for (unsigned job = first_job; job < first_job + jobs; job += at_once) {
      std::vector<ProcessSample> processes;
      for (unsigned pid = 1; pid <= at_once; ++pid) {
        host.start(pid, job + pid, std::to_string(job + pid));
        processes.push_back({pid, ProcessSample::compute});
      }
      host.round(std::move(processes));
      EXPECT_LE(host.ledger.workloads(true).size(), host.budget.cap + 3);
    }
    for (int round = 0; round < 40; ++round) host.round({}, 10);
    return static_cast<double>(mallinfo2().uordblks);
  };
  const double before = heap_after(0, at_once);
  EXPECT_NEAR(heap_after(at_once, 100'000), before, 32 * kibibyte);
  EXPECT_EQ(host.budget.used, 0U);
}

TEST(ThreadedLookup, AStuckSourceHoldsUpNoOneAndItsAnswerComesAsNews) {
  const auto context = std::make_shared<owners::Context>(owners::Config{});
  const auto gate = std::make_shared<std::mutex>();
  owners::Lookup<std::string> lookup(context, "slow", [gate](const std::string& key, std::monostate) {
    const std::scoped_lock pass(*gate);
    return key + "!";
  });
  {
    const std::scoped_lock closed(*gate);
    EXPECT_FALSE(lookup.ask("a", 1).value);
    EXPECT_FALSE(wait_readable(context->news_fd(), steady_now() + 0.05));
  }
  ASSERT_TRUE(wait_readable(context->news_fd(), steady_now() + 30));
  EXPECT_EQ(*lookup.ask("a", 2).value, "a!");
}

}  // namespace
}  // namespace gpumeter

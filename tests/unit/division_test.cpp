#include "ledger/division.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>

namespace gpumeter {
namespace {

using testing::DoubleEq;
using testing::Pair;
using testing::UnorderedElementsAre;
using Role = Process::Role;

OwnerPtr owner(const std::string& name) {
  return name == "?" ? nameless(OwnerKind::unattributed) : make_owner({.kind = OwnerKind::user, .user = name});
}

/// Ten seconds in which a GPU used 1000 J.
class Division : public testing::Test {
 protected:
  Division() {
    sample_.readings.set(Reading::process_count, 0);
    sample_.readings.set(Reading::process_shares, 1);
  }

  void busy(double share) {
    sample_.readings.set(Reading::busy, 1);
    sample_.readings.set(Reading::mean_utilization, share);
    increases_.busy = {10 * share, 10};
  }

  void without_shares() { sample_.readings.set(Reading::process_shares, std::unexpected(Absence::unsupported)); }

  Process& runs(const std::string& name, std::optional<double> share, std::optional<unsigned> instance = {}) {
    const auto shares = share ? std::optional(Shares{*share}) : std::nullopt;
    return processes_.emplace_back(Process{{1, ProcessSample::compute, instance, 100, shares}, owner(name)});
  }

  void slice(unsigned instance, double weight, std::optional<double> load) {
    sample_.readings.set(Reading::mig_enabled, 1);
    Slice& added = sample_.slices.emplace_back(Slice{.gpu_instance = instance, .weight = weight});
    added.readings.set(Reading::process_count, 0);
    if (!load) return;
    sample_.readings.set(Reading::busy, 1);
    added.readings.set(Reading::busy, 1);
    added.readings.set(Reading::graphics_activity, *load);
    increases_.slice_busy[instance] = {10 * *load, 10};
    increases_.busy.amount += 10 * *load * weight;
  }

  void holds(const std::string& name, std::optional<unsigned> instance = {}) {
    allocations_.push_back({owner(name), instance});
  }

  std::vector<Portion> portions() const {
    return divide({sample_, processes_, allocations_, true, {}, before_}, watched_, increases_);
  }

  Portion of(const std::string& name) const {
    const auto all = portions();
    return all.at(std::ranges::find(all, name, [](const Portion& one) { return one.owner->name.user; }) - all.begin());
  }

  std::map<std::string, double> amounts(double Portion::* amount) const {
    std::map<std::string, double> sums;
    for (const Portion& portion : portions()) {
      const OwnerName& name = portion.owner->name;
      if (portion.*amount > 1e-9)
        sums[name.user.empty() ? std::string(name_of(name.kind)) : name.user] += portion.*amount;
    }
    return sums;
  }

  GpuSample sample_;
  std::vector<Process> processes_;
  std::vector<Process> before_;
  std::vector<Allocation> allocations_;
  Increases increases_{.joules = {1000, 10}};
  Seconds watched_ = 10;
};

auto gets(const char* name, double amount) { return Pair(name, testing::DoubleNear(amount, 1e-9)); }

#define EXPECT_AMOUNTS(amount, ...) EXPECT_THAT(amounts(&Portion::amount), UnorderedElementsAre(__VA_ARGS__))

TEST_F(Division, AFreeGpuIsIdle) {
  busy(0);
  EXPECT_AMOUNTS(held, gets("idle", 10));
  EXPECT_AMOUNTS(joules, gets("idle", 1000));
}

TEST_F(Division, BusyTimeAndEnergyFollowSharesAndHeldTimeDoesNot) {
  busy(0.8);
  runs("a", 0.4);
  runs("a", 0.2);
  runs("b", 0.2);
  runs("c", 0.0);
  EXPECT_AMOUNTS(busy, gets("a", 6), gets("b", 2));
  EXPECT_AMOUNTS(joules, gets("a", 750), gets("b", 250));
  EXPECT_AMOUNTS(held, gets("a", 10 / 3.0), gets("b", 10 / 3.0), gets("c", 10 / 3.0));
  EXPECT_EQ(of("a").now.memory, 200);
  EXPECT_TRUE(of("c").may_idle && !of("c").active);
}

TEST_F(Division, WhatNoResolvedProcessAccountsForIsUnattributed) {
  busy(1);
  runs("a", 0.6);
  runs("?", 0.3);
  EXPECT_AMOUNTS(busy, gets("a", 6), gets("unattributed", 4));
}

TEST_F(Division, SharesOverTheLoadAreScaledDownAndRoundingIsNotUnattributed) {
  busy(0.5);
  runs("a", 0.75);
  runs("b", 0.25);
  EXPECT_AMOUNTS(busy, gets("a", 3.75), gets("b", 1.25));
  processes_[0].use.shares = Shares{0.245};
  processes_[1].use.shares = Shares{0.245};
  EXPECT_AMOUNTS(busy, gets("a", 2.5), gets("b", 2.5));
}

TEST_F(Division, LoadWithNoProcessChargesNobodyAndCallsNobodyIdle) {
  busy(1);
  holds("a");
  EXPECT_AMOUNTS(held, gets("a", 10));
  EXPECT_AMOUNTS(busy, gets("unattributed", 10));
  EXPECT_AMOUNTS(joules, gets("unattributed", 1000));
  EXPECT_FALSE(of("a").may_idle || of("a").measured);
}

TEST_F(Division, AHolderWhoseProcessCannotBeResolvedIsNotCalledIdle) {
  busy(0.9);
  holds("a");
  runs("?", 0.9);
  EXPECT_FALSE(of("a").may_idle || of("a").measured);
}

TEST_F(Division, AnAllocationHoldsWhateverRuns) {
  busy(0.5);
  holds("a");
  runs("intruder", 0.5);
  EXPECT_AMOUNTS(held, gets("a", 10));
  EXPECT_AMOUNTS(busy, gets("intruder", 5));
  EXPECT_TRUE(of("a").may_idle && of("a").now.allocated == true && of("a").now.memory == 0);
  EXPECT_EQ(of("intruder").now.allocated, false);
}

TEST_F(Division, ADisplayServerHoldsOnlyWhenAlone) {
  busy(0.1);
  runs("display", 0.1).role = Role::display_server;
  EXPECT_AMOUNTS(held, gets("display", 10));
  runs("a", 0.0);
  EXPECT_AMOUNTS(held, gets("a", 10));
  EXPECT_AMOUNTS(busy, gets("display", 1));
}

TEST_F(Division, EncodingIsNotIdling) {
  busy(0);
  runs("a", 0.0).use.shares = Shares{.encoder = 0.6};
  EXPECT_TRUE(of("a").active);
}

TEST_F(Division, WithoutSharesOnlyASoleWorkloadIsCharged) {
  busy(0.7);
  without_shares();
  runs("a", std::nullopt);
  EXPECT_AMOUNTS(busy, gets("a", 7));
  runs("b", std::nullopt);
  EXPECT_AMOUNTS(busy, gets("unattributed", 7));
  EXPECT_AMOUNTS(joules, gets("a", 500), gets("b", 500));
  EXPECT_FALSE(of("a").measured || of("a").may_idle || of("a").now.utilization);
}

TEST_F(Division, WithoutSharesANewcomerIsNotChargedForWhoeverLeft) {
  busy(0.7);
  without_shares();
  runs("a", std::nullopt);
  before_ = std::exchange(processes_, {});
  runs("b", std::nullopt);
  EXPECT_AMOUNTS(busy, gets("unattributed", 7));
}

TEST_F(Division, AHolderIsNotIdleBesideAProcessWithNeitherPidNorShare) {
  busy(0.9);
  holds("a");
  runs("?", std::nullopt);
  EXPECT_FALSE(of("a").may_idle);
  EXPECT_AMOUNTS(joules, gets("unattributed", 1000));
}

TEST_F(Division, AnMpsServerNeverHoldsAndItsLoadIsASoleClients) {
  busy(0.9);
  runs("server", 0.7).role = Role::mps_server;
  runs("other", 0.2);
  runs("a", 0.0).use.lists = ProcessSample::mps;
  EXPECT_AMOUNTS(busy, gets("a", 7), gets("other", 2));
  EXPECT_AMOUNTS(held, gets("a", 5), gets("other", 5));
  runs("b", 0.0).use.lists = ProcessSample::mps;
  EXPECT_AMOUNTS(busy, gets("unattributed", 7), gets("other", 2));
  EXPECT_FALSE(of("a").measured || of("a").may_idle);
  EXPECT_TRUE(of("other").measured);
}

TEST_F(Division, AHolderIsNotIdleWhileAnMpsServerWithHiddenClientsWorks) {
  busy(0.9);
  runs("server", 0.9).role = Role::mps_server;
  holds("a");
  EXPECT_FALSE(of("a").may_idle);
}

TEST_F(Division, MpsClientsThatHaveSharesGetThem) {
  busy(0.9);
  runs("a", 0.6).use.lists = ProcessSample::mps;
  runs("b", 0.3).use.lists = ProcessSample::mps;
  EXPECT_AMOUNTS(busy, gets("a", 6), gets("b", 3));
}

TEST_F(Division, SlicesWeighTheirSize) {
  slice(1, 0.5, 0.8);
  slice(2, 0.25, 0.4);
  slice(3, 0.125, 0.0);
  runs("a", std::nullopt, 1);
  runs("b", std::nullopt, 2);
  EXPECT_AMOUNTS(held, gets("a", 5), gets("b", 2.5), gets("idle", 2.5));
  EXPECT_AMOUNTS(busy, gets("a", 4), gets("b", 1));
  EXPECT_AMOUNTS(joules, gets("a", 800), gets("b", 200));
  EXPECT_THAT(of("a").now.utilization.value(), DoubleEq(0.8));
}

TEST_F(Division, SlicesThatCannotBeMeasuredGetEnergyBySizeAndAreNeverWaste) {
  slice(1, 0.5, std::nullopt);
  runs("a", std::nullopt, 1);
  EXPECT_AMOUNTS(joules, gets("a", 500), gets("idle", 500));
  EXPECT_FALSE(of("a").measured || of("a").may_idle);
}

TEST_F(Division, WithoutAProcessListNothingIsIdle) {
  busy(0);
  sample_.readings.set(Reading::process_count, std::unexpected(Absence::denied));
  EXPECT_AMOUNTS(held, gets("unattributed", 10));
}

TEST_F(Division, WhatAccruedDuringAGapIsChargedToNoOwner) {
  busy(1);
  runs("a", 1.0);
  increases_.joules = {1000, 40};
  EXPECT_AMOUNTS(joules, gets("a", 250), gets("unattributed", 750));
  watched_ = 0;
  EXPECT_AMOUNTS(joules, gets("unattributed", 1000));
  EXPECT_AMOUNTS(busy, gets("unattributed", 10));
  EXPECT_TRUE(amounts(&Portion::held).empty());
}

}  // namespace
}  // namespace gpumeter

#include "ledger/ledger.hpp"

#include <algorithm>
#include <map>
#include <random>

#include "property.hpp"

namespace gpumeter {
namespace {

OwnerPtr user(const std::string& name) { return make_owner({.kind = OwnerKind::user, .user = name}); }
OwnerPtr pending(const std::string& key) { return make_owner({.kind = OwnerKind::pending, .container = key}); }

/// A GPU that is fully busy with these owners, in equal shares, at 100 W.
void book(Ledger& ledger, const std::vector<OwnerPtr>& owners, Seconds now, double share = 1) {
  GpuSample sample;
  for (const Reading reading : {Reading::process_count, Reading::process_shares, Reading::busy, Reading::energy}) {
    sample.readings.set(reading, 1);
  }
  sample.readings.set(Reading::mean_utilization, share);
  std::vector<Process> processes;
  processes.reserve(owners.size());
  for (const OwnerPtr& owner : owners) processes.push_back({{1, ProcessSample::compute, {}, 10, Shares{share}}, owner});
  ledger.book({sample, processes, {}}, 1, {{share, 1}, {100, 1}}, {now, 5000 + now});
  ledger.expire(now);
}

std::optional<Workload> find(const Ledger& ledger, const OwnerPtr& owner) {
  const auto all = ledger.workloads(true);
  const auto found = std::ranges::find(all, owner->name, [](const Workload& one) { return one.owner->name; });
  return found == all.end() ? std::nullopt : std::optional(*found);
}

TEST(Ledger, AnAccountCarriesItsStartAndStaysFiveMinutesWithoutGauges) {
  AccountBudget budget{10};
  Ledger ledger(budget);
  book(ledger, {user("a")}, 10);
  EXPECT_EQ(find(ledger, user("a")).value().started_at, 5009);
  book(ledger, {}, 310, 0);
  const Workload ended = find(ledger, user("a")).value();
  EXPECT_TRUE(ended.held == 1 && ended.busy == 1 && ended.joules == 100 && !ended.now.memory && !ended.now.idle);
  book(ledger, {}, 311, 0);
  EXPECT_FALSE(find(ledger, user("a")));
  EXPECT_EQ(budget.used, 0U);
}

TEST(Ledger, IdleTimeRunsFromTheLastUse) {
  AccountBudget budget{10};
  Ledger ledger(budget);
  std::vector<Seconds> idle;
  for (const double share : {0.0, 0.0, 0.5, 0.0}) {
    book(ledger, {user("a")}, 1, share);
    idle.push_back(find(ledger, user("a")).value().now.idle.value());
  }
  EXPECT_EQ(idle, (std::vector<Seconds>{1, 2, 0, 1}));
}

TEST(Ledger, IdleTimeOutlastsAShortSpellUnseenButNotALongOne) {
  AccountBudget budget{10};
  Ledger ledger(budget);
  book(ledger, {user("a")}, 1, 0);
  book(ledger, {}, 2, 0);
  book(ledger, {user("a")}, 3, 0);
  EXPECT_EQ(find(ledger, user("a")).value().now.idle, 2);
  book(ledger, {user("a")}, 100, 0);
  EXPECT_EQ(find(ledger, user("a")).value().now.idle, 1);
}

TEST(Ledger, APendingOwnerHasNoSeriesAndLosesNothing) {
  AccountBudget budget{10};
  Ledger ledger(budget);
  book(ledger, {pending("x")}, 1);
  book(ledger, {pending("x")}, 2);
  EXPECT_EQ(ledger.workloads(true).size(), 2U);
  ledger.settle(*pending("x"), user("a"), {2, 5002});
  book(ledger, {user("a")}, 3);
  const Workload named = find(ledger, user("a")).value();
  EXPECT_TRUE(named.held == 3 && named.busy == 3 && named.joules == 300 && named.started_at == 5000);
  EXPECT_EQ(budget.used, 1U);
}

TEST(Ledger, WorkloadsOverTheCapAreSummed) {
  AccountBudget budget{2};
  Ledger ledger(budget);
  book(ledger, {user("a"), user("b"), user("c"), user("d")}, 1);
  const Workload other = find(ledger, nameless(OwnerKind::other)).value();
  EXPECT_TRUE(other.held == 0.5 && other.busy == 0.5 && other.joules == 50 && other.now.memory == 20);
  EXPECT_FALSE(find(ledger, user("c")));
}

/// A GPU to which anything may happen between two samples.
class Chaos {
 public:
  explicit Chaos(unsigned seed) : random_(seed) {}

  void step() {
    const bool new_probe = chance(0.08);
    const Seconds elapsed = chance(0.05) ? 6 : 0.5 + (1.5 * fraction());
    now_ += elapsed;
    wall_ += elapsed + (chance(0.05) ? 1e4 * (fraction() - 0.5) : 0);
    if (chance(0.08)) rearrange();
    GpuSample sample = take_sample(elapsed, new_probe);
    const Increases increases = meters_.apply(sample);
    gpu_busy = sample.readings.get(Reading::busy).value_or(gpu_busy);
    gpu_joules = sample.readings.get(Reading::energy).value_or(gpu_joules);

    const Seconds watched = elapsed < 5 ? sample.span : 0;
    watched_time += watched;
    const auto before = std::exchange(processes_, some_processes(sample));
    ledger.book({sample, processes_, some_allocations(sample), true, {}, before}, watched, increases, {now_, wall_});
    if (chance(0.2)) settle();
    ledger.expire(now_);
  }

  /// A sliced GPU's total is served only while every slice answers, so this asks for it outright.
  void read_totals() {
    GpuSample sample{.taken_at = now_};
    sample.readings.set(Reading::busy, 0);
    meters_.apply(sample);
    gpu_busy = sample.readings.get(Reading::busy).value();
  }

  void settle() { ledger.settle(*pending("late"), user("0"), {now_, wall_}); }

  AccountBudget budget{12};
  Ledger ledger{budget};
  double gpu_busy = 0;
  double gpu_joules = 0;
  Seconds watched_time = 0;

 private:
  double fraction() { return std::uniform_real_distribution()(random_); }
  bool chance(double probability) { return fraction() < probability; }
  unsigned below(std::size_t count) { return static_cast<unsigned>(random_() % count); }

  void rearrange() {
    sliced_ = chance(0.5);
    has_gpm_ = chance(0.7);
    slice_busy_.clear();
    for (unsigned instance = 0, count = below(4); instance < count; ++instance) slice_busy_[instance] = 0;
  }

  GpuSample take_sample(Seconds elapsed, bool new_probe) {
    GpuSample sample{.taken_at = now_, .span = new_probe ? 0 : elapsed};
    energy_ = (chance(0.05) ? 0 : energy_) + (500 * fraction() * elapsed);
    if (chance(0.95)) sample.readings.set(Reading::energy, chance(0.03) ? 7e12 : energy_);
    const auto add_load = [&](Readings& readings, Reading gauge, Seconds& busy) {
      const double load = chance(0.3) ? 0 : fraction();
      busy = new_probe ? 0 : busy + (load * elapsed);
      readings.set(gauge, load);
      if (chance(0.95)) readings.set(Reading::busy, busy);
    };
    sample.readings.set(Reading::mig_enabled, sliced_ ? 1 : 0);
    if (chance(0.95)) sample.readings.set(Reading::process_count, 1);
    if (!sliced_) {
      if (chance(0.8)) sample.readings.set(Reading::process_shares, 1);
      add_load(sample.readings, Reading::mean_utilization, busy_);
      return sample;
    }
    for (auto& [instance, busy] : slice_busy_) {
      Slice& slice = sample.slices.emplace_back(Slice{instance});
      if (chance(0.95)) slice.weight = (instance + 1) / 7.0;
      if (chance(0.95)) slice.readings.set(Reading::process_count, 1);
      if (has_gpm_) add_load(slice.readings, Reading::graphics_activity, busy);
    }
    return sample;
  }

  std::optional<unsigned> some_instance(const GpuSample& sample) {
    return sample.slices.empty() ? std::nullopt : std::optional(below(sample.slices.size()));
  }

  std::vector<Process> some_processes(const GpuSample& sample) {
    std::vector<Process> processes(sliced_ && sample.slices.empty() ? 0 : below(5));
    for (Process& process : processes) {
      if (chance(0.85)) process.owner = chance(0.15) ? pending("late") : user(std::to_string(below(6)));
      process.role = chance(0.8) ? Process::Role::ordinary : static_cast<Process::Role>(below(3));
      process.use = {1, static_cast<std::uint8_t>(below(8)), some_instance(sample)};
      if (sample.readings.get(Reading::process_shares) && chance(0.95))
        process.use.shares = Shares{chance(0.3) ? 0 : fraction()};
    }
    return processes;
  }

  std::vector<Allocation> some_allocations(const GpuSample& sample) {
    std::vector<Allocation> allocations(below(3));
    for (Allocation& one : allocations)
      one = {user(std::to_string(below(6))), chance(0.8) ? some_instance(sample) : std::nullopt};
    return allocations;
  }

  std::mt19937 random_;
  std::vector<Process> processes_;
  Meters meters_{true};
  Seconds now_ = 1;
  Seconds wall_ = 1.8e9;
  double energy_ = 1e8;
  Seconds busy_ = 0;
  bool sliced_ = false;
  bool has_gpm_ = true;
  std::map<unsigned, Seconds> slice_busy_;
};

TEST(Ledger, NoCounterFallsAndTheWorkloadsAddUpToTheGpu) {
  check_property([] {
    Chaos chaos(*rc::gen::resize(100, rc::gen::arbitrary<unsigned>()));
    // The last value that each series was served with, as Prometheus would have it.
    std::map<std::pair<OwnerName, std::optional<unsigned>>, std::array<double, 3>> served;
    const auto scrape = [&](bool up) {
      for (const Workload& workload : chaos.ledger.workloads(up)) {
        auto& last = served[{workload.owner->name, workload.gpu_instance}];
        const std::array now{workload.held, workload.busy.value_or(last[1]), workload.joules.value_or(last[2])};
        for (std::size_t i = 0; i < now.size(); ++i) RC_ASSERT(now.at(i) >= last.at(i));
        last = now;
      }
    };
    for (int step = 0; step < 100; ++step) {
      const std::pair before{chaos.gpu_busy, chaos.gpu_joules};
      chaos.step();
      RC_ASSERT(chaos.gpu_busy >= before.first && chaos.gpu_joules >= before.second);
      scrape(true);
    }
    chaos.settle();
    chaos.read_totals();
    scrape(false);

    std::array<double, 3> sums{};
    for (const auto& [series, values] : served) std::ranges::transform(sums, values, sums.begin(), std::plus());
    RC_ASSERT(chaos.gpu_joules > 0 && chaos.budget.used <= chaos.budget.cap);
    RC_ASSERT(std::abs(sums[0] - chaos.watched_time) < 1e-6);
    RC_ASSERT(std::abs(sums[1] - chaos.gpu_busy) < 1e-6);
    RC_ASSERT(std::abs(sums[2] - chaos.gpu_joules) < 1e-6);
  });
}

}  // namespace
}  // namespace gpumeter

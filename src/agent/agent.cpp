#include "agent/agent.hpp"

#include <malloc.h>

#include <algorithm>

#include "base/footprint.hpp"
#include "base/host_name.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace gpumeter {
namespace {

/// How long a round's Snapshot waits for GPUs that are slower than the rest.
constexpr Seconds longest_grace = 0.25;

/// How late a busy host may make the agent before its last Snapshot is withheld.
constexpr Seconds longest_delay = 5;

void report(const DriverStatus& driver) {
  if (driver.state == DriverState::starting) return;
  if (driver.state != DriverState::ok)
    return log::report(is_resting(driver.state) ? log::Level::info : log::Level::warn, "driver",
                       fmt::format("{}: {}", name_of(driver.state), driver.detail));
  log::info("driver", fmt::format("{} on driver {}{}", counted(driver.gpu_count, "GPU"), driver.version,
                                  driver.simulated ? " (SIMULATED: no reading is real)" : ""));
}

/// The probe may think that all is well while every one of its GPUs is stuck.
void note_stall(Snapshot& snapshot) {
  const auto stalled = std::ranges::find(snapshot.gpus, GpuState::stalled, &Gpu::state);
  if (snapshot.driver.state != DriverState::ok || stalled == snapshot.gpus.end() ||
      std::ranges::any_of(snapshot.gpus, &Gpu::up))
    return;
  snapshot.driver.state = DriverState::stalled;
  snapshot.driver.detail = stalled->failed_call.empty() ? "no GPU answers" : stalled->failed_call + " has not returned";
}

}  // namespace

Agent::Agent(AgentConfig config, LatestSnapshot& latest)
    : config_(std::move(config)),
      latest_(latest),
      supervisor_(config_),
      books_(config_),
      gpus_(config_),
      health_(config_, gpus_, books_),
      sleep_(config_),
      settings_(config_),
      host_(host_name()),
      host_meter_(config_.load_procfs) {
  if (!config_.host_is_simulated) books_.start();
  publish();
}

Result<> Agent::step(std::span<pollfd> others, Seconds deadline) {
  enum Source : std::uint8_t { from_probe, from_owners, from_watcher, from_kernel, from_settings, sources };
  supervisor_.set_watched(latest_.has_watcher());
  supervisor_.set_rest(reason_to_rest());
  std::vector<pollfd> watched{{supervisor_.fd(), POLLIN, 0},
                              {has_news_ ? -1 : books_.news_fd(), POLLIN, 0},
                              {latest_.new_watcher.fd(), POLLIN, 0},
                              {health_.log().fd(), POLLIN, 0},
                              {settings_.fd(), POLLIN, 0}};
  watched.insert(watched.end(), others.begin(), others.end());
  const DriverStatus& driver = supervisor_.status();
  // A driver that has just come up is published with its first round, not before.
  const auto went_wrong = [&] { return driver.state != published_state_ && driver.state != DriverState::ok; };
  poll_until(watched,
             went_wrong() ? 0 : std::min({publish_at_, supervisor_.next_step(), sleep_.next_check(), deadline}));
  std::ranges::copy(std::span(watched).subspan(sources), others.begin());
  if (watched[from_owners].revents != 0) take_news();
  if (watched[from_watcher].revents != 0) latest_.new_watcher.clear();
  if (watched[from_kernel].revents != 0 || health_.log().must_be_asked()) read_kernel_log();
  if (watched[from_settings].revents != 0) {
    settings_.take();
    publish_within(round_began_ ? longest_grace : 0);
  }

  for (probe::Message& message : supervisor_.step()) {
    std::visit([this](auto& content) { this->take(std::move(content)); }, message);
  }
  if (driver.bad_scenario && !ever_attached_) return std::unexpected(driver.detail);
  ever_attached_ = ever_attached_ || driver.state == DriverState::ok;

  const bool round_complete = round_began_ && gpus_.all_heard_since(*round_began_);
  if (went_wrong() || round_complete || steady_now() >= publish_at_) publish();
  return {};
}

std::optional<DriverState> Agent::reason_to_rest() {
  const bool sleepy = sleep_.wants_rest(steady_now());
  if (released_) return DriverState::released;
  return sleepy ? std::optional(DriverState::asleep) : std::nullopt;
}

void Agent::read_kernel_log() {
  const auto news = health_.read_log();
  if (news.any) publish_within(longest_grace);
  if (news.alarming) supervisor_.raise_alarm();
}

void Agent::want(const ReadingSet& readings) {
  if (std::exchange(config_.needs.readings, readings) != readings) supervisor_.replan();
}

void Agent::take(const DriverStatus& status) {
  books_.start();
  health_.take(status);
  if (status.state != DriverState::ok) return;
  gpus_.begin_session(status);
  round_began_ = steady_now();
  publish_within(longest_grace);
}

void Agent::take(GpuSample sample) {
  if (!round_began_) round_began_ = steady_now();
  publish_within(longest_grace);
  settings_.consider(sample);
  Increases increases;
  GpuTable::Record& record = gpus_.take(std::move(sample), increases);
  health_.take(record, increases, supervisor_.detached_at());
  books_.book(record, increases, latest_.has_viewer());
}

void Agent::take(UnitSample unit) {
  publish_within(longest_grace);
  const unsigned index = unit.index;
  units_[index] = {steady_now(), std::move(unit)};
}

void Agent::take(const XidEvent& event) {
  publish_within(longest_grace);
  health_.take(event);
}

/// A name is served as soon as it is known, not a round later. A stream of news makes a few Snapshots a second.
void Agent::take_news() {
  constexpr Seconds gathering = 0.005;
  has_news_ = true;
  if (config_.needs.at_once && !round_began_) return publish_within(0);
  const bool awaits_round = round_began_ || supervisor_.status().state == DriverState::starting;
  publish_within(awaits_round ? longest_grace : std::max(gathering, news_taken_at_ + longest_grace - steady_now()));
  news_taken_at_ = awaits_round ? news_taken_at_ : publish_at_;
}

void Agent::publish_within(Seconds delay) {
  publish_at_ = std::min(publish_at_, steady_now() + std::min(delay, config_.interval / 2));
}

/// After a flood of short jobs or a large reply, the allocator would keep the freed pages for good.
void Agent::give_back_memory(Seconds now) {
  constexpr Seconds period = 10;
  if (now < give_back_at_) return;
  give_back_at_ = now + period;
  if (!std::exchange(has_started_up_, true)) shed_startup_pages();
  static_cast<void>(malloc_trim(0));
}

void Agent::publish() {
  const Seconds now = steady_now();
  has_news_ = false;
  health_.place_strays();
  books_.review(gpus_.records());
  Snapshot snapshot{.taken_at = wall_now(),
                    .good_until = now + config_.shelf_life() + longest_delay,
                    .interval = config_.interval,
                    .host = host_,
                    .driver = supervisor_.status(),
                    .attribution = books_.attribution(),
                    .kernel_log_problem = health_.log().problem(),
                    .call_costs = supervisor_.call_costs(),
                    .restarts = supervisor_.restarts(),
                    .invalid_readings = gpus_.invalid_readings()};
  published_state_ = snapshot.driver.state;
  gpus_.present(
      snapshot.driver.state, [this](unsigned index) { return supervisor_.call_blocking(index); },
      [&](GpuTable::Record& record, Gpu gpu) {
        books_.present(record, gpu);
        health_.present(record, gpu);
        snapshot.gpus.push_back(std::move(gpu));
      });
  for (const auto& [index, unit] : units_) {
    if (now - unit.first <= config_.shelf_life()) snapshot.units.push_back(unit.second);
  }
  settings_.present(snapshot);
  if (config_.push_status) snapshot.pushes = config_.push_status();
  note_stall(snapshot);
  sleep_.observe(snapshot, latest_.has_watcher(), now);
  if (snapshot.has_failure() && now >= count_failure_at_) {
    ++failed_rounds_;
    count_failure_at_ = now + (0.9 * config_.interval);
  }
  snapshot.failed_rounds = failed_rounds_;
  if (reported_ != snapshot.driver) report(reported_ = snapshot.driver);
  if (latest_.has_viewer()) snapshot.host_load = host_meter_.read(now);
  if (config_.needs.history) latest_.history.add(snapshot);
  latest_.set(std::make_shared<const Snapshot>(std::move(snapshot)));
  give_back_memory(now);

  // Without samples there are still Snapshots, so that ages grow and readings expire on time.
  round_began_.reset();
  publish_at_ = std::min(now + (1.5 * config_.interval), gpus_.next_expiry() + 0.001);
}

}  // namespace gpumeter

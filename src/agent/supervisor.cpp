#include "agent/supervisor.hpp"

#include <algorithm>

namespace gpumeter {
namespace {

constexpr Seconds shortest_back_off = 0.1;
constexpr Seconds longest_back_off = 5;
constexpr Seconds settled_after = 10;

constexpr Seconds least_patience = 3;
constexpr double most_patience = 8;

/// With this many stuck in the kernel, one more would only join them.
constexpr std::size_t most_unkillable = 2;

void add_costs(std::array<CallCost, nvml::function_count>& sums, const probe::Board& board) {
  for (std::size_t i = 0; i < sums.size(); ++i) {
    sums.at(i).call = nvml::symbol_of(static_cast<nvml::Fn>(i));
    sums.at(i).calls += board.costs.at(i).calls;
    sums.at(i).time += static_cast<double>(board.costs.at(i).nanoseconds) / 1e9;
  }
}

}  // namespace

Supervisor::~Supervisor() {
  if (probe_) ending_.push_back(std::move(probe_));
  for (const auto& process : ending_) process->ask_to_end();
  for (const auto& process : ending_) process->end();
}

Seconds Supervisor::next_step() const {
  if (probe_) {
    const bool waiting = !has_reported_ && status_.state != DriverState::stalled;
    return std::min(give_up_at(), waiting ? stalled_at() : never);
  }
  const bool hopeless = ending_.size() >= most_unkillable && ending_.back()->is_unkillable();
  if (ending_.empty()) return resting_ ? never : start_at_;
  return steady_now() + (hopeless ? 1 : 0.02);
}

std::vector<probe::Message> Supervisor::step() {
  std::erase_if(ending_, [](const auto& process) { return process->has_ended(); });
  const bool room = ending_.empty() || (ending_.size() < most_unkillable && ending_.back()->is_unkillable());
  if (!probe_ && !resting_ && room && steady_now() >= start_at_) start_probe();
  if (!probe_) return {};

  auto messages = probe_->channel().receive();
  if (!messages) {
    probe_closed(messages.error());
    return {};
  }
  for (const probe::Message& message : *messages) note(message);
  check_for_stall();
  return std::move(*messages);
}

probe::Plan Supervisor::plan() const {
  probe::Plan plan = plan_for(config_);
  plan.avoid = quarantine_.calls_to_avoid();
  plan.watched = watched_;
  plan.alarms = alarms_;
  return plan;
}

void Supervisor::start_probe() {
  auto started = ProbeProcess::start(plan(), config_.driver);
  started_at_ = last_good_at_ = steady_now();
  has_reported_ = has_sampled_ = false;
  if (started) {
    probe_ = std::move(*started);
  } else {
    set_state(DriverState::failed, started.error());
    start_at_ = steady_now() + longest_back_off;
  }
}

void Supervisor::replan() {
  if (probe_) probe_->channel().send(plan());
}

void Supervisor::set_watched(bool watched) {
  if (std::exchange(watched_, watched) != watched) replan();
}

void Supervisor::raise_alarm() {
  // A probe that is stuck reads nothing, and must not be sent so much that the agent waits for it.
  if (steady_now() - last_good_at_ > config_.shelf_life() || steady_now() < may_alarm_at_) return;
  may_alarm_at_ = steady_now() + 1;
  ++alarms_;
  replan();
}

void Supervisor::set_rest(std::optional<DriverState> reason) {
  if (reason) {
    set_state(*reason,
              reason == DriverState::released ? "`gpumeter release` has asked for it" : "the GPU is left to sleep");
    if (probe_) end_probe();
  } else if (resting_) {
    start_at_ = 0;
    if (!ending_.empty() && ending_.back()->is_unkillable()) set_state(DriverState::stalled, holder());
  }
  resting_ = reason.has_value();
}

std::string Supervisor::holder() const {
  if (ending_.empty()) return probe_ ? "the probe is running" : "";
  const auto call = ending_.front()->longest_call();
  return fmt::format("the probe is stuck in {}", call ? nvml::symbol_of(call->function) : "the kernel");
}

void Supervisor::note(const probe::Message& message) {
  if (const auto* status = std::get_if<DriverStatus>(&message)) {
    status_ = *status;
    has_reported_ = true;
    last_good_at_ = steady_now();
  } else if (const auto* sample = std::get_if<GpuSample>(&message)) {
    has_sampled_ = true;
    if (sample->state != GpuState::up) return;
    last_good_at_ = steady_now();
    patience_ = 1;
  }
}

void Supervisor::probe_closed(const std::string& why) {
  // The socket closes a moment before the process can be reaped.
  probe_->ask_to_end();
  const bool ended = probe_->wait_until(steady_now() + 1);
  const auto culprit = probe_->crashed_call();
  if (!culprit && why == probe::Channel::closed && (!ended || probe_->child().succeeded())) {
    return retire(&Restarts::driver, true);
  }
  const std::string ending = why == probe::Channel::closed ? probe_->child().ending() : "it sent " + why;
  set_state(DriverState::crashed, culprit ? fmt::format("the library crashed in {}", nvml::symbol_of(culprit->function))
                                          : "the probe ended: " + ending);
  // The next probe can work around any call that comes after initialisation, so it need not wait.
  const bool avoidable = culprit && has_reported_;
  if (avoidable) quarantine_.blame(culprit->lane, culprit->function, steady_now());
  retire(&Restarts::crash, !avoidable);
}

Seconds Supervisor::give_up_at() const {
  if (has_reported_ && status_.state == DriverState::ok && status_.gpu_count == 0) return never;
  const Seconds running = std::max(config_.shelf_life(), least_patience);
  return last_good_at_ + (patience_ * (has_sampled_ ? running : std::max(running, slowest_attach)));
}

/// For a probe that has said nothing yet. After a rest the GPUs have to be started up again, which is no fault.
Seconds Supervisor::stalled_at() const {
  return started_at_ + std::max(config_.shelf_life(), is_resting(status_.state) ? slowest_attach : 0);
}

void Supervisor::check_for_stall() {
  const Seconds now = steady_now();
  const bool give_up = now >= give_up_at();
  if (!give_up && (has_reported_ || now < stalled_at())) return;

  const auto call = probe_->longest_call();
  const bool stuck = call && now - call->since > config_.interval;
  if (stuck || !has_reported_) {
    set_state(DriverState::stalled,
              fmt::format("{} has not returned", call ? nvml::symbol_of(call->function) : "loading the library"));
  }
  if (!give_up) return;
  patience_ = std::min(patience_ * 2, most_patience);
  retire(status_.state == DriverState::stalled ? &Restarts::stall : &Restarts::driver, false);
}

void Supervisor::retire(std::uint64_t Restarts::* reason, bool back_off) {
  ++(restarts_.*reason);
  const bool settled = steady_now() - started_at_ > settled_after;
  back_off_ = std::clamp(back_off && !settled ? back_off_ * 2 : 0, shortest_back_off, longest_back_off);
  start_at_ = steady_now() + back_off_;
  end_probe();
}

void Supervisor::end_probe() {
  // One that could not start has had no GPU open.
  if (has_sampled_ || status_.gpu_count > 0) detached_at_ = steady_now();
  add_costs(past_costs_, probe_->board());
  probe_->ask_to_end();
  ending_.push_back(std::move(probe_));
}

void Supervisor::set_state(DriverState state, std::string detail) {
  status_.state = state;
  status_.detail = std::move(detail);
}

std::string Supervisor::call_blocking(unsigned gpu_index) const {
  if (!probe_ || gpu_index >= most_gpus) return "";
  auto call = probe_->call_in(gpu_index);
  if (!call) call = probe_->call_in(probe::control_lane);
  return call ? nvml::symbol_of(call->function) : "";
}

std::vector<CallCost> Supervisor::call_costs() const {
  auto sums = past_costs_;
  if (probe_) add_costs(sums, probe_->board());
  std::vector<CallCost> costs;
  costs.reserve(sums.size());
  std::ranges::copy_if(sums, std::back_inserter(costs), [](const CallCost& cost) { return cost.calls > 0; });
  return costs;
}

}  // namespace gpumeter

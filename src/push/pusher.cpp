#include "push/pusher.hpp"

#include <atomic>
#include <set>
#include <thread>

#include "base/alarm.hpp"
#include "base/log.hpp"

namespace gpumeter::push {
namespace {

/// How long the first push waits, first for every GPU and then for the names of their owners.
constexpr Seconds patience_with_gpus = 20;
constexpr Seconds patience_with_owners = 1;
constexpr Seconds patience_at_the_end = 1;

}  // namespace

class Pushers::Pusher {
 public:
  explicit Pusher(std::unique_ptr<Destination> destination)
      : destination_(std::move(destination)), status_{destination_->plan.name} {}

  void run() {
    const Destination::Plan& plan = destination_->plan;
    log::info(plan.name, fmt::format("pushing to {} every {} s", plan.where, plan.interval));
    await(&Snapshot::has_every_gpu, patience_with_gpus);
    await([](const Snapshot& snapshot) { return !snapshot.attribution.settling; }, patience_with_owners);
    has_begun_ = true;
    Seconds due = steady_now();
    while (alarm_.sleep_until(std::min(due, retry_at_))) {
      const Seconds now = steady_now();
      const bool is_due = now >= due;
      if (is_due) due = std::max(due + plan.interval, now + (plan.interval / 2));
      push(is_due ? unseen() : nullptr);
    }
    destination_->hurry();
    push(unseen());
    while (retry_at_ <= steady_now()) push(nullptr);
    ended_.ring();
  }

  void offer(SnapshotPtr snapshot) {
    {
      const std::scoped_lock lock(mutex_);
      latest_.swap(snapshot);
    }
    if (!has_begun_) alarm_.ring();
  }

  PushStatus status() const {
    const std::scoped_lock lock(mutex_);
    return status_;
  }

  void stop() { alarm_.stop(); }
  void wait_for_end(Seconds deadline) { ended_.sleep_until(deadline); }

 private:
  SnapshotPtr latest() const {
    const std::scoped_lock lock(mutex_);
    return latest_;
  }

  void await(const std::function<bool(const Snapshot&)>& is_ready, Seconds patience) {
    const Seconds deadline = steady_now() + patience;
    do {
      if (const SnapshotPtr snapshot = latest(); snapshot && is_ready(*snapshot)) return;
    } while (steady_now() < deadline && alarm_.sleep_until(deadline));
  }

  /// Null for a Snapshot that has been pushed, or is too old to pass for the present.
  SnapshotPtr unseen() {
    SnapshotPtr snapshot = latest();
    if (!snapshot || steady_now() > snapshot->good_until) return nullptr;
    return std::exchange(pushed_at_, snapshot->taken_at) == snapshot->taken_at ? nullptr : snapshot;
  }

  void push(const SnapshotPtr& snapshot) {
    if (const auto outcome = destination_->push(snapshot.get())) note(*outcome);
  }

  void note(const Outcome& outcome) {
    const Destination::Plan& plan = destination_->plan;
    retry_at_ = outcome.retry_at;
    if (outcome.problem.empty()) {
      problems_.clear();
      log::recovered(plan.name, fmt::format("{} takes all again", plan.where));
    } else if (problems_.insert(outcome.problem).second) {
      log::warn(plan.name, fmt::format("{}: {}{}{}", plan.where, outcome.problem, outcome.detail.empty() ? "" : ": ",
                                       outcome.detail));
    }
    const std::scoped_lock lock(mutex_);
    status_.up = outcome.problem.empty();
    status_.dropped += outcome.dropped;
  }

  std::unique_ptr<Destination> destination_;
  Seconds retry_at_ = never;
  Seconds pushed_at_ = 0;
  std::set<std::string> problems_;  // since all was last taken
  std::atomic<bool> has_begun_ = false;
  Alarm alarm_;
  Alarm ended_;
  mutable std::mutex mutex_;  // guards the rest
  SnapshotPtr latest_;
  PushStatus status_;
};

Pushers::Pushers(std::vector<std::unique_ptr<Destination>> destinations) {
  for (auto& destination : destinations) {
    pushers_.push_back(std::make_shared<Pusher>(std::move(destination)));
    // Never joined, since looking up a name has no deadline.
    std::thread([pusher = pushers_.back()] { pusher->run(); }).detach();
  }
}

Pushers::~Pushers() {
  const Seconds deadline = steady_now() + patience_at_the_end;
  for (const auto& pusher : pushers_) pusher->stop();
  for (const auto& pusher : pushers_) pusher->wait_for_end(deadline);
}

void Pushers::offer(const SnapshotPtr& snapshot) {
  for (const auto& pusher : pushers_) pusher->offer(snapshot);
}

std::vector<PushStatus> Pushers::status() const {
  std::vector<PushStatus> list;
  list.reserve(pushers_.size());
  for (const auto& pusher : pushers_) list.push_back(pusher->status());
  return list;
}

}  // namespace gpumeter::push

#include "probe/worker.hpp"

#include "probe/identity.hpp"

namespace gpumeter::probe {
namespace {

/// A storm of events must not become a storm of calls.
constexpr Seconds least_refresh_gap = 1;

GpuState state_after(Return worst) {
  if (ends_session(worst)) return GpuState::no_driver;
  switch (absence_of(worst)) {
    case Absence::lost:
      return GpuState::lost;
    case Absence::denied:
      return GpuState::denied;
    case Absence::crashed:
      return GpuState::crashed;
    default:
      return GpuState::failed;
  }
}

}  // namespace

Worker::Worker(Session& session, unsigned index)
    : session_(session), index_(index), driver_(session.caller(index)), thread_([this] { run(); }) {}

void Worker::refresh() {
  refresh_wanted_ = true;
  alarm_.ring();
}

void Worker::run() {
  constexpr Seconds until_woken = 3600;
  Seconds may_refresh_at = 0;
  do {
    if (steady_now() >= may_refresh_at && refresh_wanted_.exchange(false)) {
      const std::scoped_lock lock(working_);
      if (schedule_) {
        schedule_->want(session_.demand.get());
        schedule_->refresh();
      }
      due_ = 0;
      may_refresh_at = steady_now() + least_refresh_gap;
    }
    take_round_if_due();
    session_.channel.flush();
  } while (alarm_.sleep_until(refresh_wanted_ ? may_refresh_at : steady_now() + until_woken));
  const std::scoped_lock lock(working_);
  schedule_.reset();  // frees its GPM samples while the driver is still initialised
}

void Worker::take_round_if_due() {
  const std::unique_lock lock(working_, std::try_to_lock);
  if (!lock || steady_now() < due_ || session_.ending.stopped()) return;
  take_round();
  due_ = session_.next_tick(session_.pace().round);
}

void Worker::take_round() {
  const Return attached = gpu_ ? Return::success : attach();
  if (gpu_ && schedule_) {
    const Seconds now = steady_now();
    GpuSample& sample = gpu_->sample;
    sample.span = sample.taken_at > 0 ? now - sample.taken_at : 0;
    sample.taken_at = now;
    schedule_->run(now, session_.pace());
    watch_events();
  }

  // A GPU is up while anything answers, unless the driver says that it is gone.
  const Caller::Outcome outcome = driver_.take_outcome();
  const Return worst = attached != Return::success ? attached : outcome.worst;
  const bool gone = worst == Return::gpu_is_lost || worst == Return::gpu_not_found || ends_session(worst);
  if (gpu_ && !gone && (outcome.answered > 0 || worst == Return::success)) return session_.channel.post(gpu_->sample);

  schedule_.reset();
  gpu_.reset();
  driver_.take_outcome();
  const Fn call = outcome.worst == Return::success ? Fn::device_by_index : outcome.worst_call;
  session_.channel.send(GpuSample{.index = index_,
                                  .state = state_after(worst),
                                  .failed_call = nvml::symbol_of(call),
                                  .taken_at = steady_now(),
                                  .failed_answer = answer_name(worst)});
  if (ends_session(worst)) session_.ending.stop();
}

Return Worker::attach() {
  const auto handle = driver_.get<Fn::device_by_index>(index_);
  if (!handle) return handle.error();
  const auto identity = read_identity(driver_, *handle, index_);
  if (!identity) return identity.error();
  // If GPUs have come or gone since they were counted, this index may now be that of one which another thread has.
  if (driver_.get<Fn::device_count>().value_or(session_.gpu_count) != session_.gpu_count) return Return::uninitialized;
  handle_ = *handle;
  session_.channel.send(*identity);  // so that the GPU has a name even if its first reading hangs
  gpu_.emplace(driver_, session_.plan, session_.version, *handle, GpuSample{index_});
  schedule_.emplace(*gpu_, session_.demand.get());
  driver_.take_outcome();  // identity comes from a cache, and says nothing about whether the GPU answers
  return Return::success;
}

void Worker::watch_events() {
  if (!gpu_ || session_.events == nullptr) return;
  if (watched_ != gpu_->handle) {
    // One unsupported bit would have the whole mask refused.
    constexpr nvml::u64 wanted =
        nvml::event_xid | nvml::event_double_bit_ecc | nvml::event_mig_change | nvml::event_recovery_action;
    const auto supported = gpu_->get<Fn::supported_events>();
    Return code = supported ? Return::not_supported : supported.error();
    if ((supported.value_or(0) & wanted) != 0) {
      code = driver_.call<Fn::register_events>(gpu_->handle, *supported & wanted, session_.events);
    }
    if (code == Return::success || is_unsupported(code) || code == Return::no_permission) watched_ = gpu_->handle;
    xids_watched_ = code == Return::success && (supported.value_or(0) & nvml::event_xid) != 0;
  }
  gpu_->sample.events_watched = xids_watched_;
}

}  // namespace gpumeter::probe

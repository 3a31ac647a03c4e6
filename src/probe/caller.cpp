#include "probe/caller.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace gpumeter::probe {
namespace {

thread_local Board::Lane* this_threads_lane = nullptr;

int severity(Return code) {
  if (ends_session(code)) return 4;
  if (code == Return::gpu_is_lost || code == Return::gpu_not_found) return 3;
  if (code == Return::success) return 0;
  return code == Return::no_permission ? 1 : 2;
}

}  // namespace

Absence absence_of(Return code) {
  if (code == avoided) return Absence::crashed;
  switch (code) {
    case Return::success:
      return Absence::none;
    case Return::not_supported:
    case Return::deprecated:
    case Return::function_not_found:
    case Return::invalid_argument:  // a link or fan out of range, or a field that this driver does not know
    case Return::argument_version_mismatch:
    case Return::vgpu_ecc_not_supported:
      return Absence::unsupported;
    case Return::no_permission:
      return Absence::denied;
    case Return::not_found:
    case Return::not_ready:
    case Return::no_data:
      return Absence::pending;
    case Return::gpu_is_lost:
    case Return::gpu_not_found:
    case Return::reset_required:
      return Absence::lost;
    default:
      return Absence::failed;
  }
}

std::string answer_name(Return code) { return std::string(code == avoided ? "with a crash" : nvml::name_of(code)); }

bool ends_session(Return code) {
  return code == Return::uninitialized || code == Return::driver_not_loaded || code == Return::lib_rm_version_mismatch;
}

std::string text_of(std::span<const char> buffer) {
  return valid_utf8({buffer.begin(), std::ranges::find(buffer, '\0')});
}

Caller::Caller(const nvml::Library& library, Board& board, unsigned lane, const std::vector<Avoid>& avoid)
    : library_(library), board_(board), lane_(board.lanes.at(lane)) {
  std::ranges::copy_if(avoid, std::back_inserter(avoid_), [lane](const Avoid& entry) { return entry.lane == lane; });
}

bool Caller::enter(Fn function) {
  const Seconds now = steady_now();
  const auto forbids = [&](const Avoid& entry) {
    return now < entry.until && entry.function.value_or(function) == function;
  };
  if (std::ranges::any_of(avoid_, forbids)) {
    note(function, avoided);
    return false;
  }
  this_threads_lane = &lane_;
  lane_.function.store(function, std::memory_order_relaxed);
  lane_.entered_at.store(now, std::memory_order_release);
  return true;
}

Return Caller::leave(Fn function, Return code) {
  const Seconds spent = steady_now() - lane_.entered_at.load(std::memory_order_relaxed);
  lane_.entered_at.store(0, std::memory_order_release);
  Board::Cost& cost = board_.costs.at(static_cast<std::size_t>(function));
  cost.calls.fetch_add(1, std::memory_order_relaxed);
  // Waiting for an event holds no lock, so it is not a cost.
  if (function != Fn::event_wait) {
    cost.nanoseconds.fetch_add(static_cast<std::uint64_t>(spent * 1e9), std::memory_order_relaxed);
  }
  // A batch of fields succeeds even when each one in it fails.
  if (function != Fn::field_values || code != Return::success) note(function, code);
  return code;
}

Return Caller::keep_reply(Fn function, Return code) {
  const bool failed = code != Return::success && code != Return::insufficient_size;
  if (failed || !reply_ || reply_->code == Return::success) reply_ = {function, failed ? code : Return::success};
  return code;
}

void Caller::note(Fn function, Return code) {
  keep_reply(function, code);
  if (code == Return::success || code == Return::not_found) {
    ++outcome_.answered;
  } else if (!is_unsupported(code) && code != Return::insufficient_size && severity(code) > severity(outcome_.worst)) {
    outcome_.worst = code;
    outcome_.worst_call = function;
  }
}

void Caller::blame_this_thread() {
  if (this_threads_lane != nullptr && this_threads_lane->entered_at > 0) this_threads_lane->crashed = true;
}

}  // namespace gpumeter::probe

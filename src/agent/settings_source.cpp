#include "agent/settings_source.hpp"

#include <future>
#include <thread>

#include "agent/settings_answer.hpp"
#include "base/bell.hpp"
#include "base/child.hpp"
#include "base/files.hpp"
#include "base/log.hpp"

namespace gpumeter {
namespace {

constexpr std::string_view topic = "nvidia_settings";
constexpr Seconds timeout = 3;
constexpr Seconds longest_back_off = 30;

Result<SettingsAnswer> ask(const std::string& display) {
  const auto words = settings_query(display);
  const auto text = output_of({.program = words.front(), .arguments = words, .may_fail = true}, timeout, mebibyte);
  if (!text) return std::unexpected(text.error());
  SettingsAnswer answer = parse_settings(*text);
  if (answer.empty()) return failure("nvidia-settings finds no GPU on the display {}", display);
  return answer;
}

}  // namespace

struct SettingsSource::Run {
  Bell ended;
  std::promise<Result<SettingsAnswer>> promise;
  std::shared_future<Result<SettingsAnswer>> answer = promise.get_future();
  Seconds began_at = steady_now();
};

void SettingsSource::consider(const GpuSample& sample) {
  if (config_.x_display.empty() || run_ || steady_now() < next_run_ || !has_gaps(sample)) return;
  run_ = std::make_shared<Run>();
  std::thread([run = run_, display = config_.x_display] {
    run->promise.set_value(ask(display));
    run->ended.ring();
  }).detach();
}

int SettingsSource::fd() const { return run_ ? run_->ended.fd() : -1; }

void SettingsSource::take() {
  last_ = std::exchange(run_, nullptr);
  const auto& answer = last_->answer.get();
  answer ? log::recovered(topic, "it answers again") : log::warn(topic, answer.error());
  back_off_ = answer ? 0 : std::min((2 * back_off_) + 1, longest_back_off);
  next_run_ = answer ? last_->began_at + (config_.interval / 2) : steady_now() + back_off_;
}

void SettingsSource::present(Snapshot& snapshot) const {
  if (!last_) {
    snapshot.attribution.settling = snapshot.attribution.settling || is_running();
    return;
  }
  const auto& answer = last_->answer.get();
  snapshot.attribution.sources.push_back({std::string(topic), answer ? "" : answer.error()});
  // A run may take longer than a short interval's shelf life.
  if (!answer || steady_now() - last_->began_at > config_.shelf_life() + timeout) return;
  for (Gpu& gpu : snapshot.gpus) fill_gaps(gpu, *answer);
}

}  // namespace gpumeter

#include <deque>
#include <random>

#include "base/files.hpp"
#include "base/log.hpp"
#include "export/native/native.hpp"
#include "net/gzip.hpp"
#include "push/destination.hpp"
#include "push/otlp_settings.hpp"

namespace gpumeter::push {
namespace {

constexpr std::size_t most_queued = 60;
constexpr std::size_t most_queued_bytes = 2 * mebibyte;
constexpr std::size_t largest_answer = 4 * mebibyte;
constexpr Seconds first_back_off = 1;
constexpr Seconds longest_back_off = 30;
constexpr Seconds longest_retry_after = 3600;

bool is_retryable(unsigned status) { return status == 429 || status == 502 || status == 503 || status == 504; }

/// Requests go out in order, since a receiver may refuse a point that is older than one it has.
class Otlp : public Destination {
 public:
  Otlp(const OtlpSettings& settings, SeriesLimits limits)
      : Destination({"otlp", settings.where(), settings.interval}),
        settings_(settings),
        encoder_(native::make_vocabulary(limits.native_processes), settings.resource) {
    headers_.insert(headers_.begin(), settings.headers.begin(), settings.headers.end());
    if (settings.gzip) headers_.emplace_back("Content-Encoding", "gzip");
  }

  void add_needs(Needs& needs) const override { encoder_.add_needs(needs); }

  std::optional<Outcome> push(const Snapshot* snapshot) override {
    const std::uint64_t overflow = snapshot != nullptr ? enqueue(*snapshot) : 0;
    std::optional<Outcome> outcome;
    if (!queue_.empty() && steady_now() >= retry_at_) outcome = send_oldest();
    if (overflow > 0) {
      if (!outcome) outcome.emplace();
      outcome->dropped += overflow;
      if (back_off_ > 0) outcome = {"dropping the oldest requests, since the queue is full", "", outcome->dropped};
    }
    if (outcome && !queue_.empty()) outcome->retry_at = retry_at_;
    return outcome;
  }

  void hurry() override { retry_at_ = told_to_wait_until_; }

 private:
  /// Returns how many points had to make room.
  std::uint64_t enqueue(const Snapshot& snapshot) {
    otlp::Request& request = queue_.emplace_back(encoder_.encode(snapshot));
    // Its tables are not kept for the minute until the next use.
    if (settings_.gzip) request.bytes = net::Gzip().compress(request.bytes);
    request.bytes.shrink_to_fit();
    queued_bytes_ += request.bytes.size();
    std::uint64_t dropped = 0;
    while (queue_.size() > most_queued || (queued_bytes_ > most_queued_bytes && queue_.size() > 1)) dropped += pop();
    return dropped;
  }

  std::uint64_t pop() {
    const std::uint64_t points = queue_.front().points;
    queued_bytes_ -= queue_.front().bytes.size();
    queue_.pop_front();
    return points;
  }

  Outcome send_oldest() {
    const auto server = settings_.server_now();
    if (!server) return try_later(server.error());
    std::string body;
    const auto reply =
        net::http_post(*server, "", headers_, queue_.front().bytes, settings_.timeout, [&](std::string_view piece) {
          return body.append(piece).size() > largest_answer ? failure("its answer is over 4 MiB") : Result<>();
        });
    if (!reply && body.size() <= largest_answer) return try_later(reply.error());
    if (reply && is_retryable(reply->status))
      return try_later(fmt::format("HTTP {}", reply->status), reply->retry_after.value_or(0));

    back_off_ = 0;
    const std::uint64_t points = pop();
    if (!reply) return {"dropping requests", reply.error(), points};
    const bool taken = reply->status / 100 == 2;
    const otlp::Answer answer = otlp::read_answer(body, taken);
    const std::string said = settings_.without_secrets(answer.message);
    if (!taken) return {fmt::format("dropping requests that it refuses with HTTP {}", reply->status), said, points};
    if (answer.rejected_points > 0) return {"it rejects some points", said, std::min(answer.rejected_points, points)};
    if (!said.empty() && !std::exchange(has_advised_, true)) log::warn("otlp receiver", said);
    return {};
  }

  /// With jitter, so that a fleet does not come back all at once.
  Outcome try_later(const std::string& why, Seconds at_least = 0) {
    back_off_ = std::clamp(2 * back_off_, first_back_off, longest_back_off);
    const Seconds jittered = back_off_ * std::uniform_real_distribution(0.5, 1.0)(random_);
    told_to_wait_until_ = steady_now() + std::min(at_least, longest_retry_after);
    retry_at_ = std::max(steady_now() + jittered, told_to_wait_until_);
    return {"trying again later: " + why};
  }

  OtlpSettings settings_;
  otlp::Encoder encoder_;
  net::Headers headers_{{"Content-Type", "application/x-protobuf"}, {"Accept", "application/x-protobuf"}};
  std::deque<otlp::Request> queue_;
  std::size_t queued_bytes_ = 0;
  Seconds retry_at_ = 0;
  Seconds told_to_wait_until_ = 0;
  Seconds back_off_ = 0;
  bool has_advised_ = false;
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace

Result<std::unique_ptr<Destination>> to_otlp(const OtlpOptions& options, SeriesLimits limits, const std::string& node) {
  if (OtlpSettings::turned_off()) {
    log::warn("otlp", "not pushing, since OTEL_SDK_DISABLED or OTEL_METRICS_EXPORTER turns metrics off");
    return nullptr;
  }
  const auto settings = OtlpSettings::read(options, node);
  if (!settings) return std::unexpected(settings.error());
  return std::make_unique<Otlp>(*settings, limits);
}

}  // namespace gpumeter::push

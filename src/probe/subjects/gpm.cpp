#include "probe/subjects/gpm.hpp"

#include <algorithm>
#include <map>
#include <memory>

namespace gpumeter::probe {
namespace {

/// NVML asks for samples more than 100 ms apart.
constexpr Seconds least_gap = 0.11;

/// The two newest GPM samples of a GPU or slice. Their difference covers the whole round, so nothing sleeps.
class SamplePair {
 public:
  explicit SamplePair(Caller& driver) : driver_(driver) {}
  SamplePair(const SamplePair&) = delete;
  SamplePair& operator=(const SamplePair&) = delete;
  ~SamplePair() {
    for (nvml::GpmSample sample : {older_, newer_}) {
      if (sample != nullptr) driver_.call<Fn::gpm_free>(sample);
    }
  }

  /// Takes a sample with `take` and sets the metrics. Returns the time that they cover, 0 if there is none.
  Seconds update(const std::function<Return(nvml::GpmSample)>& take, std::span<const GpmMetric> wanted,
                 Readings& readings) {
    if (steady_now() - older_at_ < least_gap) {
      // A metric that has only just been asked for must not pass for one that the GPU lacks.
      for (const GpmMetric& metric : wanted) {
        if (!readings.get(metric.slot)) readings.set(metric.slot, std::unexpected(Absence::pending));
      }
      return 0;
    }
    Return code = Return::success;
    for (nvml::GpmSample* sample : {&older_, &newer_}) {
      if (*sample == nullptr && code == Return::success) code = driver_.call<Fn::gpm_allocate>(sample);
    }
    if (code == Return::success) code = take(newer_);
    const Seconds taken_at = steady_now();
    const Seconds covered = older_at_ > 0 ? taken_at - older_at_ : 0;
    if (code == Return::success && covered > 0) code = compute(wanted, readings);
    if (code != Return::success || covered == 0) {
      const Absence reason = code == Return::success ? Absence::pending : absence_of(code);
      for (const GpmMetric& metric : wanted) readings.set(metric.slot, std::unexpected(reason));
    }
    std::swap(older_, newer_);
    older_at_ = code == Return::success ? taken_at : 0;
    return code == Return::success ? covered : 0;
  }

  bool has_sample() const { return older_at_ > 0; }

 private:
  Return compute(std::span<const GpmMetric> wanted, Readings& readings) {
    // The driver touches only `count` entries of this 13 KiB, so we leave the rest alone too.
    nvml::GpmMetrics request;  // NOLINT(*-member-init)
    request.version = 1;
    request.count = static_cast<unsigned>(wanted.size());
    request.older = older_;
    request.newer = newer_;
    for (std::size_t i = 0; i < wanted.size(); ++i)
      request.metrics.at(i) = {wanted[i].id, Return::not_supported, 0, {}};
    const Return code = driver_.call<Fn::gpm_metrics>(&request);
    for (std::size_t i = 0; i < wanted.size() && code == Return::success; ++i) {
      const nvml::GpmMetric& answer = request.metrics.at(i);
      const Value value =
          answer.status == Return::success ? Value(answer.value) : std::unexpected(absence_of(answer.status));
      readings.set(wanted[i].slot, wanted[i].scale(value));
    }
    return code;
  }

  Caller& driver_;
  nvml::GpmSample older_ = nullptr;
  nvml::GpmSample newer_ = nullptr;
  Seconds older_at_ = 0;
};

class Activity {
 public:
  Absence operator()(Gpu& gpu) {
    if (!supported_) {
      const Value answer = value_of(gpu.get<Fn::gpm_support>(), &nvml::GpmSupport::supported);
      if (answer.value_or(0) == 0) return answer ? Absence::unsupported : answer.error();
      supported_ = true;
    }
    if (std::exchange(asked_, gpu.sample.asked) != gpu.sample.asked) choose_metrics();
    if (!whole_) whole_ = std::make_shared<SamplePair>(gpu.driver);
    whole_->update([&](nvml::GpmSample sample) { return gpu.driver.call<Fn::gpm_sample>(gpu.handle, sample); }, of_gpu_,
                   gpu.sample.readings);

    auto former = std::exchange(slices_, {});
    for (Slice& slice : gpu.sample.slices) {
      auto& pair = slices_[slice.uuids.front()];
      // A slice with no readings is new, even if an identical layout gave it a UUID that we have seen.
      if (!slice.readings.entries().empty()) pair = std::move(former[slice.uuids.front()]);
      if (!pair.samples) pair.samples = std::make_shared<SamplePair>(gpu.driver);
      update_slice(gpu, slice, pair);
    }
    return Absence::none;
  }

 private:
  struct SliceState {
    std::shared_ptr<SamplePair> samples;
    Seconds busy = 0;
  };

  /// A slice's busy time is its graphics activity added up, so that one is always taken.
  void choose_metrics() {
    of_gpu_.clear();
    of_slice_.clear();
    for (const GpmMetric& metric : gpm_metrics()) {
      if (!asked_.has(metric.slot) && metric.id != nvml::gpm_graphics) continue;
      of_gpu_.push_back(metric);
      if (metric.per_slice) of_slice_.push_back(metric);
    }
  }

  void update_slice(Gpu& gpu, Slice& slice, SliceState& state) const {
    const auto take = [&](nvml::GpmSample sample) {
      return gpu.driver.call<Fn::gpm_slice_sample>(gpu.handle, slice.gpu_instance, sample);
    };
    const Seconds covered = state.samples->update(take, of_slice_, slice.readings);
    const Value activity = slice.readings.get(Reading::graphics_activity);
    state.busy += activity.value_or(0) * covered;
    const bool counting = activity || (covered == 0 && state.samples->has_sample());
    slice.readings.set(Reading::busy, counting ? Value(state.busy) : activity);
  }

  bool supported_ = false;
  ReadingSet asked_;
  std::vector<GpmMetric> of_gpu_;
  std::vector<GpmMetric> of_slice_;
  std::shared_ptr<SamplePair> whole_;
  std::map<std::string, SliceState> slices_;
};

}  // namespace

Subject gpm(Gpu& gpu) {
  if (!gpu.plan.use_gpm) return {};
  std::vector<Reading> gives;
  for (const GpmMetric& metric : gpm_metrics()) {
    if (gives.empty() || gives.back() != metric.slot.reading) gives.push_back(metric.slot.reading);
  }
  return {{}, {{gives, every_round, Activity{}, {Reading::mig_enabled}}}};
}

}  // namespace gpumeter::probe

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
  SamplePair(Caller& driver, std::vector<GpmMetric> wanted) : driver_(driver), wanted_(std::move(wanted)) {}
  SamplePair(const SamplePair&) = delete;
  SamplePair& operator=(const SamplePair&) = delete;
  ~SamplePair() {
    for (nvml::GpmSample sample : {older_, newer_}) {
      if (sample != nullptr) driver_.call<Fn::gpm_free>(sample);
    }
  }

  /// Takes a sample with `take` and sets the metrics. Returns the time that they cover, 0 if there is none.
  Seconds update(const std::function<Return(nvml::GpmSample)>& take, Readings& readings) {
    if (steady_now() - older_at_ < least_gap) return 0;
    Return code = Return::success;
    for (nvml::GpmSample* sample : {&older_, &newer_}) {
      if (*sample == nullptr && code == Return::success) code = driver_.call<Fn::gpm_allocate>(sample);
    }
    if (code == Return::success) code = take(newer_);
    const Seconds taken_at = steady_now();
    const Seconds covered = older_at_ > 0 ? taken_at - older_at_ : 0;
    if (code == Return::success && covered > 0) code = compute(readings);
    if (code != Return::success || covered == 0) {
      const Absence reason = code == Return::success ? Absence::pending : absence_of(code);
      for (const GpmMetric& metric : wanted_) readings.set(metric.slot, std::unexpected(reason));
    }
    std::swap(older_, newer_);
    older_at_ = code == Return::success ? taken_at : 0;
    return code == Return::success ? covered : 0;
  }

  bool has_sample() const { return older_at_ > 0; }

 private:
  Return compute(Readings& readings) {
    // The driver touches only `count` entries of this 13 KiB, so we leave the rest alone too.
    nvml::GpmMetrics request;  // NOLINT(*-member-init)
    request.version = 1;
    request.count = static_cast<unsigned>(wanted_.size());
    request.older = older_;
    request.newer = newer_;
    for (std::size_t i = 0; i < wanted_.size(); ++i)
      request.metrics.at(i) = {wanted_[i].id, Return::not_supported, 0, {}};
    const Return code = driver_.call<Fn::gpm_metrics>(&request);
    for (std::size_t i = 0; i < wanted_.size() && code == Return::success; ++i) {
      const nvml::GpmMetric& answer = request.metrics.at(i);
      const Value value =
          answer.status == Return::success ? Value(answer.value) : std::unexpected(absence_of(answer.status));
      readings.set(wanted_[i].slot, wanted_[i].scale(value));
    }
    return code;
  }

  Caller& driver_;
  std::vector<GpmMetric> wanted_;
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
    if (!whole_) whole_ = std::make_shared<SamplePair>(gpu.driver, wanted_metrics(gpu, false));
    whole_->update([&](nvml::GpmSample sample) { return gpu.driver.call<Fn::gpm_sample>(gpu.handle, sample); },
                   gpu.sample.readings);

    auto former = std::exchange(slices_, {});
    for (Slice& slice : gpu.sample.slices) {
      auto& pair = slices_[slice.uuids.front()];
      // A slice with no readings is new, even if an identical layout gave it a UUID that we have seen.
      if (!slice.readings.entries().empty()) pair = std::move(former[slice.uuids.front()]);
      if (!pair.samples) pair.samples = std::make_shared<SamplePair>(gpu.driver, wanted_metrics(gpu, true));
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
  static std::vector<GpmMetric> wanted_metrics(const Gpu& gpu, bool for_slice) {
    std::vector<GpmMetric> wanted;
    std::ranges::copy_if(gpm_metrics, std::back_inserter(wanted), [&](const GpmMetric& metric) {
      const bool needed = gpu.plan.wanted.has(metric.slot.reading) || metric.id == nvml::gpm_graphics ||
                          (!metric.per_slice && gpu.plan.wanted.has(Reading::pcie_spot_throughput));
      return needed && (metric.per_slice || !for_slice);
    });
    return wanted;
  }

  static void update_slice(Gpu& gpu, Slice& slice, SliceState& state) {
    const auto take = [&](nvml::GpmSample sample) {
      return gpu.driver.call<Fn::gpm_slice_sample>(gpu.handle, slice.gpu_instance, sample);
    };
    const Seconds covered = state.samples->update(take, slice.readings);
    const Value activity = slice.readings.get(Reading::graphics_activity);
    state.busy += activity.value_or(0) * covered;
    const bool counting = activity || (covered == 0 && state.samples->has_sample());
    slice.readings.set(Reading::busy, counting ? Value(state.busy) : activity);
  }

  bool supported_ = false;
  std::shared_ptr<SamplePair> whole_;
  std::map<std::string, SliceState> slices_;
};

}  // namespace

Subject gpm(Gpu& gpu) {
  if (!gpu.plan.use_gpm) return {};
  std::vector<Reading> gives;
  std::ranges::transform(gpm_metrics, std::back_inserter(gives),
                         [](const GpmMetric& metric) { return metric.slot.reading; });
  return {{}, {{gives, every_round, Activity{}, {Reading::mig_enabled}}}};
}

}  // namespace gpumeter::probe

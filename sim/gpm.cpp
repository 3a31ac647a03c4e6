#include <algorithm>
#include <span>

#include "sim/call.hpp"

struct gpumeter::nvml::OpaqueGpmSample {
  const void* device = nullptr;  ///< null until a sample has been taken
  Seconds taken_at = 0;
  sim::Moment moment;
};

namespace gpumeter::sim {
namespace {

constexpr Seconds least_gap = 0.1;

Return take(const Call& call, const Device* subject, nvml::GpmSample sample) {
  const Answer* support = call.device().find(Question::of(Fn::gpm_support));
  if (support == nullptr || support->cell[0].number.base == 0) return Return::not_supported;
  if (subject == nullptr || sample == nullptr) return Return::invalid_argument;
  *sample = {handle_of<const void*>(*subject), steady_now(), subject->moment(call.world().time_at(wall_now()))};
  return Return::success;
}

}  // namespace

NVML_EXPORT Return nvmlGpmSampleAlloc(nvml::GpmSample* out) {
  const Call call(Question::of(Fn::gpm_allocate));
  if (!call) return call.status();
  if (out == nullptr) return Return::invalid_argument;
  *out = new nvml::OpaqueGpmSample;
  return Return::success;
}

NVML_EXPORT Return nvmlGpmSampleFree(nvml::GpmSample sample) {
  const Call call(Question::of(Fn::gpm_free));
  delete sample;
  return call.status();
}

NVML_EXPORT Return nvmlGpmSampleGet(nvml::Device handle, nvml::GpmSample sample) {
  const Call call(Question::of(Fn::gpm_sample), handle);
  return call ? take(call, &call.device(), sample) : call.status();
}

NVML_EXPORT Return nvmlGpmMigSampleGet(nvml::Device handle, unsigned gpu_instance, nvml::GpmSample sample) {
  const Call call(Question::of(Fn::gpm_slice_sample), handle);
  if (!call) return call.status();
  const auto slice = std::ranges::find(call.device().slices, gpu_instance, &Device::gpu_instance);
  return take(call, slice == call.device().slices.end() ? nullptr : &*slice, sample);
}

NVML_EXPORT Return nvmlGpmMetricsGet(nvml::GpmMetrics* request) {
  if (request == nullptr || request->older == nullptr || request->newer == nullptr) return Return::invalid_argument;
  const auto& older = *request->older;
  const auto& newer = *request->newer;
  Call call(Question::of(Fn::gpm_metrics), newer.device);
  if (!call) return call.status();
  if (request->version != 1) return Return::argument_version_mismatch;
  if (older.device != newer.device || newer.taken_at - older.taken_at <= least_gap ||
      request->count > request->metrics.size()) {
    return Return::invalid_argument;
  }
  // Only `count` entries: a client built with an older header has a shorter array.
  for (nvml::GpmMetric& metric : std::span(request->metrics.data(), request->count)) {
    const auto answer = call.ask(Question::of(Question::gpm, metric.id));
    metric.status = answer ? Return::success : answer.error();
    metric.value = answer ? (*answer)->cell.number.mean(older.moment, newer.moment) : __builtin_nan("");
    metric.description = {"", "", ""};
  }
  return Return::success;
}

}  // namespace gpumeter::sim

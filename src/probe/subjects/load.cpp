#include <algorithm>

#include "probe/cursor.hpp"
#include "probe/subject.hpp"

namespace gpumeter::probe {
namespace {

/// The driver takes a sample every 1/6 to 1 s. A longer gap is time that it has no record of.
constexpr Seconds longest_sample = 1;
constexpr unsigned usual_buffer = 128;
constexpr unsigned largest_buffer = 16384;

Absence read_rates(Gpu& gpu) {
  const auto rates = gpu.get<Fn::utilization>();
  if (!rates) return absence_of(rates.error());
  gpu.set(Reading::utilization, percent(number(rates->gpu)));
  gpu.set(Reading::memory_bandwidth, percent(number(rates->memory)));
  return Absence::none;
}

/// Adds up the driver's utilisation samples, so that no burst between two rounds is missed. Where the driver keeps no
/// samples, the present utilisation stands for the whole round.
class BusyTime {
 public:
  Absence operator()(Gpu& gpu) {
    if (gpu.mig_enabled() || gpu.value(Reading::utilization) == std::unexpected(Absence::unsupported)) {
      cursor_ = {};
      return Absence::unsupported;
    }
    const bool first = !cursor_.started();
    cursor_.begin_read();
    Stretch stretch;
    if (first) {
      size_buffer(gpu);
    } else if (const Absence problem = measure(gpu, stretch); problem != Absence::none) {
      return problem;
    }
    total_ += stretch.busy;
    if (stretch.length > 0) mean_ = std::min(stretch.busy / stretch.length, 1.0);
    gpu.set(Reading::busy, total_);
    gpu.set(Reading::mean_utilization, mean_);
    return Absence::none;
  }

 private:
  struct Stretch {
    Seconds busy = 0;
    Seconds length = 0;
    bool has_junk = false;
  };

  void size_buffer(Gpu& gpu) {
    nvml::ValueType type{};
    unsigned count = 0;
    const Return code =
        gpu.driver.call<Fn::samples>(gpu.handle, nvml::utilization_samples, 0ULL, &type, &count, nullptr);
    refusal_.note(code);
    buffer_.resize(std::clamp(count, usual_buffer, largest_buffer));
  }

  Absence measure(Gpu& gpu, Stretch& stretch) {
    if (!refusal_.holds()) {
      const Return code = drain(gpu, stretch);
      refusal_.note(code);
      if (stretch.has_junk && stretch.length == 0) return Absence::invalid;
      const bool none_yet = code == Return::success || code == Return::not_found;
      if (stretch.length > 0 || (none_yet && cursor_.behind() < 2 * longest_sample)) return Absence::none;
      if (!none_yet && !is_unsupported(code)) return absence_of(code);
    }
    const Value now = gpu.value(Reading::utilization);
    stretch.length = std::min(cursor_.catch_up(0), std::max(gpu.sample.span, 2 * longest_sample));
    stretch.busy = now.value_or(0) * stretch.length;
    return now ? Absence::none : now.error();
  }

  Return drain(Gpu& gpu, Stretch& stretch) {
    std::ranges::fill(buffer_, nvml::Sample{});
    nvml::ValueType type{};
    auto count = static_cast<unsigned>(buffer_.size());
    const Return code = gpu.driver.call<Fn::samples>(gpu.handle, nvml::utilization_samples, cursor_.position(), &type,
                                                     &count, buffer_.data());
    if (code != Return::success) return code;
    const auto samples = std::span(buffer_).first(std::min<std::size_t>(count, buffer_.size()));
    std::ranges::sort(samples, {}, &nvml::Sample::timestamp);
    for (const nvml::Sample& sample : samples) {
      if (!cursor_.is_new(sample.timestamp)) continue;
      const Seconds gap = cursor_.advance_to(sample.timestamp);
      if (gap <= longest_sample * 1.5) usual_gap_ = gap;
      const double share = nvml::decode(sample.value, type).value_or(-1) / 100;
      const Value believed = info(Reading::utilization).plausible(share) ? share : gpu.value(Reading::utilization);
      stretch.has_junk = stretch.has_junk || !believed;
      if (!believed) continue;
      stretch.busy += *believed * usual_gap_;
      stretch.length += usual_gap_;
    }
    return code;
  }

  Cursor cursor_;
  Refusal refusal_;
  std::vector<nvml::Sample> buffer_;
  Seconds usual_gap_ = longest_sample / 6;
  Seconds total_ = 0;
  Value mean_ = std::unexpected(Absence::pending);
};

}  // namespace

Subject load(Gpu& /*gpu*/) {
  return {
      {
          {Reading::encoder_utilization, every_interval, {call<Fn::encoder_utilization>(percent)}},
          {Reading::encoder_sessions, every_minute, {call<Fn::encoder_stats>()}},
          {Reading::decoder_utilization, every_interval, {call<Fn::decoder_utilization>(percent)}},
          {Reading::jpeg_utilization, every_interval, {call<Fn::jpeg_utilization>(percent)}},
          {Reading::ofa_utilization, every_interval, {call<Fn::ofa_utilization>(percent)}},
      },
      {
          {{Reading::utilization, Reading::memory_bandwidth}, every_round, read_rates},
          {{Reading::busy, Reading::mean_utilization},
           every_round,
           BusyTime{},
           {Reading::utilization, Reading::mig_enabled}},
      },
  };
}

}  // namespace gpumeter::probe

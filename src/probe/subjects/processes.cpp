#include <algorithm>
#include <cstring>

#include "probe/cursor.hpp"
#include "probe/subject.hpp"

namespace gpumeter::probe {
namespace {

constexpr unsigned largest_pid = 1U << 22U;
constexpr unsigned most_processes = 65536;
constexpr int most_attempts = 4;

constexpr auto key_of = [](const ProcessSample& process) { return std::tie(process.pid, process.gpu_instance); };

/// Calls `fill(count)` with a zeroed buffer, which grows for as long as the driver says that it is too small.
/// On success, `buffer`'s first `count` records are the answer.
template <class Record, class Fill>
Return fill_buffer(std::vector<Record>& buffer, unsigned& count, Fill fill) {
  Return code = Return::insufficient_size;
  for (int attempt = 0; attempt < most_attempts && code == Return::insufficient_size; ++attempt) {
    if (attempt > 0)
      buffer.resize(std::min<std::size_t>(std::max<std::size_t>(count, buffer.size()) * 2, most_processes));
    std::ranges::fill(buffer, Record{});
    count = static_cast<unsigned>(buffer.size());
    code = fill();
  }
  count = std::min(count, static_cast<unsigned>(buffer.size()));
  return code;
}

class Processes {
 public:
  Absence operator()(Gpu& gpu) {
    former_.swap(gpu.sample.processes);
    gpu.sample.processes.clear();
    if (gpu.changed) refusals_ = {};
    if (gpu.mig_enabled()) return list_slices(gpu);

    if (const Absence problem = list_all(gpu, gpu.handle, std::nullopt); problem != Absence::none) return problem;
    merge(gpu.sample.processes);
    gpu.set(Reading::process_count, static_cast<double>(gpu.sample.processes.size()));
    // An empty, idle GPU has no shares to ask for, which saves a third of its time in the driver.
    const auto empty = [&] { return former_.empty() && gpu.sample.processes.empty(); };
    if (gpu.sample.asked.has(Reading::process_shares))
      read_shares(gpu, empty() && gpu.value(Reading::mean_utilization) == 0.0);
    // Some idle GPUs have read 100% for days.
    const Value load = gpu.value(Reading::utilization);
    gpu.set(Reading::utilization_suspect, load ? Value(empty() && *load > 0) : load);
    return Absence::none;
  }

 private:
  /// Only a privileged caller may list the whole GPU's processes under MIG. Anyone may list a slice's.
  Absence list_slices(Gpu& gpu) {
    Absence worst = gpu.sample.all_slices_known ? Absence::none : Absence::failed;
    for (Slice& slice : gpu.sample.slices) {
      const std::size_t before = gpu.sample.processes.size();
      Absence problem = Absence::none;
      for (const auto& device : gpu.mig_devices) {
        if (device.gpu_instance == slice.gpu_instance && problem == Absence::none) {
          problem = list_all(gpu, device.handle, slice.gpu_instance);
        }
      }
      merge(gpu.sample.processes);
      const auto count = static_cast<double>(gpu.sample.processes.size() - before);
      slice.readings.set(Reading::process_count, problem == Absence::none ? Value(count) : std::unexpected(problem));
      worst = std::max(worst, problem);
    }
    const auto count = static_cast<double>(gpu.sample.processes.size());
    gpu.set(Reading::process_count, worst == Absence::none ? Value(count) : std::unexpected(worst));
    gpu.set(Reading::process_shares, std::unexpected(Absence::unsupported));
    gpu.set(Reading::utilization_suspect, std::unexpected(Absence::unsupported));
    return Absence::none;
  }

  /// A card may lack the graphics or MPS list. Without the compute list, or after an error, nothing is known.
  Absence list_all(Gpu& gpu, nvml::Device handle, std::optional<unsigned> instance) {
    using enum Fn;
    const std::size_t before = gpu.sample.processes.size();
    const std::array codes{
        list<compute_processes_v2, compute_processes_v3, compute_processes_v1>(gpu, handle, ProcessSample::compute),
        list<graphics_processes_v2, graphics_processes_v3, graphics_processes_v1>(gpu, handle, ProcessSample::graphics),
        list<mps_processes_v2, mps_processes_v3, mps_processes_v1>(gpu, handle, ProcessSample::mps)};
    for (const Return& code : codes) {
      if (code == Return::success || (&code != codes.data() && is_unsupported(code))) continue;
      gpu.sample.processes.resize(before);
      // These calls take no argument that could be unknown to the driver, so that answer will pass.
      return code == Return::invalid_argument ? Absence::failed : absence_of(code);
    }
    for (ProcessSample& process : std::span(gpu.sample.processes).subspan(before)) process.gpu_instance = instance;
    return Absence::none;
  }

  /// Prefers the second version, whose records have the same size in every driver.
  template <Fn V2, Fn V3, Fn V1>
  Return list(Gpu& gpu, nvml::Device handle, ProcessSample::List which) {
    Refusal& refusal = which == ProcessSample::mps ? refusals_.mps : refusals_.graphics;
    if (which != ProcessSample::compute && refusal.holds()) return Return::not_supported;
    const bool wide = gpu.version >= DriverVersion{535, 0} && gpu.version < DriverVersion{535, 98};
    Return code = list_with<V2, nvml::Process>(gpu, handle, which, sizeof(nvml::Process));
    if (code == Return::function_not_found) {
      code = list_with<V3, nvml::Process>(gpu, handle, which, wide ? sizeof(nvml::Process535) : sizeof(nvml::Process));
    }
    if (code == Return::function_not_found) {
      code = list_with<V1, nvml::ProcessV1>(gpu, handle, which, sizeof(nvml::ProcessV1));
    }
    if (which != ProcessSample::compute) refusal.note(code);
    return code;
  }

  template <Fn F, class Record>
  Return list_with(Gpu& gpu, nvml::Device handle, ProcessSample::List which, std::size_t stride) {
    unsigned count = 0;
    const Return code = fill_buffer(records_, count, [&] {
      return gpu.driver.call<F>(handle, &count, reinterpret_cast<Record*>(records_.data()));
    });
    for (unsigned i = 0; i < count && code == Return::success; ++i) {
      nvml::ProcessV1 record{};  // every version starts with these two members
      std::memcpy(&record, reinterpret_cast<const char*>(records_.data()) + (i * stride), sizeof record);
      const auto bytes = static_cast<double>(record.memory);
      // A process in another PID namespace may be listed with a pid that is no pid. It still holds the GPU.
      gpu.sample.processes.push_back(
          {record.pid <= largest_pid ? record.pid : 0, which, std::nullopt,
           info(Reading::memory_used).plausible(bytes) ? std::optional(bytes) : std::nullopt});
    }
    return code;
  }

  /// One pid can be in several lists, each with all of its memory. Only the nameless pid 0 is several processes.
  static void merge(std::vector<ProcessSample>& processes) {
    std::ranges::sort(processes, {}, key_of);
    std::size_t kept = 0;
    for (const ProcessSample& process : processes) {
      if (kept == 0 || key_of(processes[kept - 1]) != key_of(process)) {
        processes[kept++] = process;
        continue;
      }
      ProcessSample& first = processes[kept - 1];
      const bool distinct = process.pid == 0 && first.memory && process.memory;
      first.memory = distinct ? *first.memory + *process.memory : std::max(first.memory, process.memory);
      first.lists |= process.lists;
    }
    processes.resize(kept);
  }

  void read_shares(Gpu& gpu, bool idle) {
    constexpr Seconds usual_tick = 0.25;
    constexpr Seconds longest_tick = 1;
    const bool first = !cursor_.started();
    cursor_.begin_read();
    if (first) cursor_.rewind(longest_tick);

    unsigned count = 0;
    Return code = refusals_.shares.holds() ? Return::not_supported : Return::not_found;
    if (!idle && code != Return::not_supported) {
      code = fill_buffer(samples_, count, [&] {
        return gpu.driver.call<Fn::process_utilization>(gpu.handle, samples_.data(), &count, cursor_.position());
      });
      refusals_.shares.note(code);
    }
    const bool known = code == Return::success || code == Return::not_found;
    gpu.set(Reading::process_shares, known ? Value(1) : std::unexpected(absence_of(code)));
    if (known) apply_shares(gpu.sample.processes, std::span(samples_).first(code == Return::success ? count : 0));
    // A round that follows another at once, as after an event, finds no new entry however busy the processes are.
    if (code == Return::not_found && steady_now() - shares_read_at_ < usual_tick)
      keep_former_shares(gpu.sample.processes);
    if (code == Return::success) shares_read_at_ = steady_now();
    // Shares are means since the cursor, so idle time that it is left behind in would thin out the next ones.
    cursor_.catch_up(code == Return::not_found ? 0 : longest_tick);
  }

  void keep_former_shares(std::vector<ProcessSample>& processes) const {
    for (ProcessSample& process : processes) {
      const auto same = std::ranges::lower_bound(former_, process.pid, {}, &ProcessSample::pid);
      if (same != former_.end() && same->pid == process.pid) process.shares = same->shares;
    }
  }

  /// A listed process with no entry was idle. An entry for an unlisted one is kept: that job has just ended.
  void apply_shares(std::vector<ProcessSample>& processes, std::span<nvml::ProcessUtilization> samples) {
    for (ProcessSample& process : processes) {
      if (process.pid != 0) process.shares = Shares{};
    }
    std::ranges::sort(samples, {}, [](const auto& sample) { return std::pair(sample.pid, sample.timestamp); });
    const auto listed = static_cast<std::ptrdiff_t>(processes.size());
    nvml::u64 newest = cursor_.position();
    for (const auto& sample : samples) {
      if (sample.pid == 0 || sample.pid > largest_pid || !cursor_.is_new(sample.timestamp)) continue;
      newest = std::max(newest, sample.timestamp);
      const bool sound = std::max({sample.sm, sample.memory, sample.encoder, sample.decoder}) <= 100;
      auto owner =
          std::ranges::lower_bound(processes.begin(), processes.begin() + listed, sample.pid, {}, &ProcessSample::pid);
      if (owner == processes.begin() + listed || owner->pid != sample.pid) {
        if (!sound) continue;
        if (std::ssize(processes) == listed || processes.back().pid != sample.pid) processes.push_back({sample.pid});
        owner = processes.end() - 1;
      }
      const Shares shares{sample.sm / 100.0, sample.memory / 100.0, sample.encoder / 100.0, sample.decoder / 100.0};
      owner->shares = sound ? std::optional(shares) : std::nullopt;
    }
    std::ranges::inplace_merge(processes, processes.begin() + listed, {}, &ProcessSample::pid);
    cursor_.advance_to(newest);
  }

  // Room for the widest record that any driver writes, whichever was asked for.
  std::vector<nvml::Process535> records_ = std::vector<nvml::Process535>(16);
  std::vector<nvml::ProcessUtilization> samples_ = std::vector<nvml::ProcessUtilization>(128);
  struct {
    Refusal graphics, mps, shares;
  } refusals_;
  Cursor cursor_;
  std::vector<ProcessSample> former_;
  Seconds shares_read_at_ = 0;
};

}  // namespace

Subject processes(Gpu& /*gpu*/) {
  return {{},
          {{{Reading::process_count, Reading::process_shares, Reading::utilization_suspect},
            every_round,
            Processes{},
            {Reading::mig_enabled}}}};
}

}  // namespace gpumeter::probe

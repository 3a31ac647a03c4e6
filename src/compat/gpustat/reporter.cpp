#include "compat/gpustat/reporter.hpp"

#include <cmath>
#include <list>
#include <numeric>

#include "base/text.hpp"
#include "compat/gpustat/rows.hpp"
#include "views/words.hpp"

namespace gpumeter::compat::as_gpustat {
namespace {

constexpr Seconds patience_with_gpus = 3;
constexpr Seconds patience_with_users = 1;

/// A whole part of the interval, and at most a second, so that a GPU that hangs is soon noticed.
Seconds sampling_period(const Options& options) {
  return options.interval > 0 ? options.interval / std::ceil(options.interval) : 1;
}

Host with_needs(Host host, const Options& options) {
  host.config.interval = sampling_period(options);
  host.config.needs = needs_of(options);
  return host;
}

/// A GPU that is gone is still listed, beside the one that has taken its index.
const Gpu* find_gpu(const Snapshot& snapshot, unsigned index) {
  const Gpu* found = nullptr;
  for (const Gpu& gpu : snapshot.gpus) {
    if (gpu.identity.index == index && (found == nullptr || gpu.up())) found = &gpu;
  }
  return found;
}

/// A user is a number until the name is known. The names of pods and containers are not worth a wait.
bool has_user_names(const Snapshot& snapshot) {
  const auto has_number = [](const Process& process) { return parse_number<unsigned>(process.user).has_value(); };
  return !snapshot.attribution.settling || std::ranges::none_of(snapshot.gpus, [&](const Gpu& gpu) {
    return std::ranges::any_of(gpu.processes, has_number);
  });
}

void stamp(Report& report) {
  timespec now{};
  static_cast<void>(clock_gettime(CLOCK_REALTIME, &now));
  static_cast<void>(localtime_r(&now.tv_sec, &report.local_time));
  report.microseconds = now.tv_nsec / 1000;
}

}  // namespace

Reporter::Reporter(Host host, const Options& options, std::vector<unsigned> indexes, int stop_fd)
    : options_(options),
      indexes_(std::move(indexes)),
      stop_fd_(stop_fd),
      reader_(with_needs(std::move(host), options)),
      details_(options, reader_.paths().procfs) {}

Result<std::optional<Report>> Reporter::next() {
  const auto snapshot = await_snapshot();
  if (!snapshot) return std::unexpected(snapshot.error());
  if (*snapshot == nullptr) return std::nullopt;
  auto report = report_on(**snapshot);
  if (!report) return std::unexpected(report.error());
  return std::move(*report);
}

Result<SnapshotPtr> Reporter::await_snapshot() {
  Result<SnapshotPtr> former = nullptr;
  if (reported_at_) {
    // The sample that is due is the first to come after this.
    const Seconds nearly_due = *reported_at_ + options_.interval - (sampling_period(options_) / 2);
    former = reader_.until([](const Snapshot&) { return false; }, nearly_due, stop_fd_);
    if (!former || *former == nullptr) return former;
  }
  const auto ready = [&](const Snapshot& snapshot) { return &snapshot != former->get() && is_ready(snapshot); };
  auto snapshot = reader_.until(ready, steady_now() + options_.timeout, stop_fd_);
  const bool first = !std::exchange(reported_at_, steady_now());
  if (!snapshot || *snapshot == nullptr || !first || !options_.shows_users()) return snapshot;
  const auto named = [&](const Snapshot& later) {
    return has_user_names(later) && (&later == snapshot->get() || is_ready(later));
  };
  return reader_.until(named, steady_now() + patience_with_users, stop_fd_);
}

std::vector<unsigned> Reporter::indexes_in(const Snapshot& snapshot) const {
  if (!indexes_.empty()) return indexes_;
  std::vector<unsigned> all(snapshot.driver.gpu_count);
  std::iota(all.begin(), all.end(), 0U);
  return all;
}

bool Reporter::is_ready(const Snapshot& snapshot) const {
  const bool whole = snapshot.has_every_gpu();
  const auto is_settled = [&](unsigned index) {
    const Gpu* gpu = find_gpu(snapshot, index);
    return gpu != nullptr ? !may_yet_answer(*gpu) : whole;
  };
  return (whole || snapshot.driver.state == DriverState::ok) && std::ranges::all_of(indexes_in(snapshot), is_settled);
}

/// The agent calls a GPU stalled after three periods. That is too soon for a short one, and for a GPU that is starting.
bool Reporter::may_yet_answer(const Gpu& gpu) const {
  const bool starting = !gpu.sample_age && gpu.identity.uuid.empty() && gpu.identity.name.empty();
  const Seconds silent_for = gpu.sample_age.value_or(steady_now() - started_at_);
  return gpu.state == GpuState::stalled && silent_for < (starting ? options_.timeout : patience_with_gpus);
}

Result<Report> Reporter::report_on(const Snapshot& snapshot) {
  const DriverStatus& driver = snapshot.driver;
  const bool interrupted = driver.state == DriverState::stalled || driver.state == DriverState::crashed;
  const bool worth_watching = options_.interval > 0 && interrupted && !snapshot.gpus.empty();
  if (driver.state != DriverState::ok && !worth_watching) return std::unexpected(views::driver_text(driver));

  std::list<Gpu> unheard;
  std::vector<const Gpu*> gpus;
  for (const unsigned index : indexes_in(snapshot)) {
    if (index >= driver.gpu_count) return failure("no GPU has the index {}; this host has {}", index, driver.gpu_count);
    const Gpu* gpu = find_gpu(snapshot, index);
    gpus.push_back(gpu != nullptr ? gpu : &unheard.emplace_back(Gpu{{index}, GpuState::stalled}));
  }
  details_.read(gpus);
  Report report{snapshot.host, driver.version};
  stamp(report);
  for (const Gpu* gpu : gpus) add_row(report, *gpu, options_, details_);
  return report;
}

}  // namespace gpumeter::compat::as_gpustat

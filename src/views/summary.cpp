#include "views/summary.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/text.hpp"

namespace gpumeter::views {

MemoryUse memory_of(const Readings& readings) {
  const bool unified = readings.get(Reading::memory_unified).has_value();
  const auto known = [&](Reading reading) {
    const Value value = readings.get(reading);
    return value ? std::optional(*value) : std::nullopt;
  };
  return {known(unified ? Reading::unified_memory_processes : Reading::memory_used),
          known(unified ? Reading::unified_memory_total : Reading::memory_total)};
}

std::vector<std::string_view> throttling_of(const Readings& readings) {
  const auto held = [&](Part reason) { return readings.get({Reading::throttled, reason}) == 1.0; };
  std::vector<std::string_view> reasons;
  if (held(throttle::hw_thermal) || held(throttle::sw_thermal)) reasons.emplace_back("heat");
  if (held(throttle::hw_power_brake)) reasons.emplace_back("power brake");
  if (held(throttle::hw_slowdown) && reasons.empty()) reasons.emplace_back("hardware slowdown");
  // Some GeForces show the cap while they idle.
  if (held(throttle::sw_power_cap) && readings.get(Reading::utilization) != 0.0) reasons.emplace_back("power cap");
  return reasons;
}

std::string owner_text(const OwnerName& name) {
  const std::string user = name.user.empty() ? "" : fmt::format(" ({})", name.user);
  switch (name.kind) {
    case OwnerKind::pod:
      return fmt::format("pod {}{}{}", name.pod_namespace, name.pod_namespace.empty() ? "" : "/", name.pod);
    case OwnerKind::container:
      return "container " + name.container;
    case OwnerKind::slurm_job:
      return fmt::format("job {}{}", name.slurm_job, user);
    case OwnerKind::service:
      return name.unit + user;
    case OwnerKind::user:
      return "user " + name.user;
    case OwnerKind::pending:
      return "not named yet";
    case OwnerKind::other:
      return "others";
    default:
      return "unknown owner";
  }
}

std::vector<const Workload*> holders_of(const Gpu& gpu, std::optional<unsigned> gpu_instance) {
  std::vector<const Workload*> holders;
  for (const Workload& workload : gpu.workloads) {
    const Workload::Present& now = workload.now;
    if (workload.gpu_instance != gpu_instance || workload.owner->name.kind == OwnerKind::idle) continue;
    const auto is_its = [&](const Process& process) {
      return process.use.lists != 0 && process.use.gpu_instance == gpu_instance &&
             process.owner->name == workload.owner->name;
    };
    const bool nameless = workload.owner->name.kind == OwnerKind::unattributed;
    const bool present = now.allocated == true || now.memory > 0.0 || (!nameless && now.idle);
    if (present || std::ranges::any_of(gpu.processes, is_its)) holders.push_back(&workload);
  }
  std::ranges::stable_sort(holders, std::greater{},
                           [](const Workload* one) { return std::pair(one->now.utilization, one->now.memory); });
  return holders;
}

Cell vacancy(const Gpu& gpu, const Slice* slice) {
  const Readings& readings = slice != nullptr ? slice->readings : gpu.readings;
  if (slice == nullptr && readings.get(Reading::mig_enabled) == 1.0)
    return {"MIG, " + counted(gpu.slices.size(), "slice"), Tone::faint};
  const Value processes = readings.get(Reading::process_count);
  if (!processes) return {"cannot list processes", Tone::faint};
  // In a container the driver may hide other processes, but not the memory that they use.
  constexpr double most_when_free = 1U << 29U;
  if (*processes > 0 || memory_of(readings).used > most_when_free) return {"in use, owner unknown", Tone::warning};
  return gpu.health.status == HealthStatus::failed ? Cell{"unfit", Tone::bad} : Cell{"free", Tone::good};
}

std::string_view short_name(std::string_view gpu_name) {
  for (const char* brand : {"NVIDIA ", "GeForce ", "Tesla "}) consume(gpu_name, brand);
  return gpu_name;
}

std::string bytes_text(double bytes) {
  constexpr std::string_view units = "BKMGTPE";
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  if (bytes == 0) return "0";
  return fmt::format("{:.{}f}{}", bytes, bytes < 99.95 && unit > 0 && units[unit] != 'M' ? 1 : 0, units[unit]);
}

std::string percent_text(double ratio) { return fmt::format("{:.0f}%", ratio * 100); }

Cell heat_cell(double celsius, bool unicode) {
  return {fmt::format("{:.0f}{}C", celsius, unicode ? "°" : ""), celsius >= 85 ? Tone::warning : Tone::plain};
}

std::string power_text(double watts, const Readings& readings) {
  const Value limit = readings.get(Reading::power_limit);
  return fmt::format("{:.0f}{}W", watts, limit ? fmt::format("/{:.0f}", *limit) : "");
}

std::string duration_text(Seconds seconds) {
  if (seconds < 120) return fmt::format("{}s", std::floor(seconds));
  if (seconds < 7200) return fmt::format("{}m", std::floor(seconds / 60));
  return seconds < 172800 ? fmt::format("{}h", std::floor(seconds / 3600))
                          : fmt::format("{}d", std::floor(seconds / 86400));
}

std::string versions_text(const DriverStatus& driver) {
  return (driver.version.empty() ? "" : "  driver " + driver.version) +
         (driver.cuda_number > 0 ? "  CUDA " + driver.cuda_version() : "");
}

std::string driver_text(const DriverStatus& driver) {
  switch (driver.state) {
    case DriverState::ok:
      return "";
    case DriverState::starting:
      return "The driver has not answered yet";
    case DriverState::no_library:
      return "No NVIDIA driver is installed: " + driver.detail;
    case DriverState::not_loaded:
      return "The NVIDIA driver is not loaded: " + driver.detail;
    case DriverState::released:
      return "gpumeter has let go of the driver; `gpumeter resume` takes it back";
    case DriverState::asleep:
      return "The GPU is asleep, and gpumeter leaves it so";
    case DriverState::stalled:
      return "The driver is stalled: " + driver.detail;
    default:
      return "The driver cannot be read: " + driver.detail;
  }
}

std::string problem_text(const Problem& problem) {
  constexpr auto advice =
      parts::names("", "; restart the application", "; reset the GPU", "; reboot the host", "; replace the GPU");
  return problem.text + std::string(advice.at(static_cast<std::size_t>(problem.action)));
}

Cell problem_note(const Problem& problem) {
  return {"! " + problem_text(problem), problem.action >= Action::reset ? Tone::bad : Tone::warning};
}

std::vector<Cell> gaps_in(const Snapshot& snapshot) {
  const DriverStatus& driver = snapshot.driver;
  std::vector<Cell> notes;
  if (driver.state == DriverState::ok && driver.gpu_count == 0 && snapshot.gpus.empty())
    notes.push_back({"The driver has no GPUs"});
  if (snapshot.gpus.size() < driver.gpu_count)
    notes.push_back(
        {fmt::format("{} of {} GPUs have not answered", driver.gpu_count - snapshot.gpus.size(), driver.gpu_count),
         Tone::bad});
  for (const SourceStatus& source : snapshot.attribution.sources) {
    const auto* what = source.name == "nvidia_settings" ? "Readings" : "Owners";
    if (!source.problem.empty())
      notes.push_back({fmt::format("{} may be missing ({}): {}", what, source.name, source.problem), Tone::faint});
  }
  return notes;
}

}  // namespace gpumeter::views

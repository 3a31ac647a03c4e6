#include "views/words.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace gpumeter::views {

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

std::string_view short_name(std::string_view gpu_name) {
  for (const char* brand : {"NVIDIA ", "GeForce ", "Tesla "}) consume(gpu_name, brand);
  return gpu_name;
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

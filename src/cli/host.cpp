#include <unistd.h>

#include <filesystem>

#include "base/environment.hpp"
#include "cli/commands.hpp"

namespace gpumeter::cli {
namespace {

namespace fs = std::filesystem;

/// Beside the binary in a build folder, or in its prefix once installed.
Result<std::string> find_simulator() {
  std::error_code error;
  const fs::path folder = fs::read_symlink("/proc/self/exe", error).parent_path();
  const fs::path installed = (folder / "../lib/gpumeter/sim/libnvidia-ml.so.1").lexically_normal();
  for (const fs::path& candidate : {folder / "sim/libnvidia-ml.so.1", installed}) {
    if (fs::exists(candidate, error)) return candidate;
  }
  return failure("--demo needs the simulator, which is not at {}", installed.native());
}

std::string default_runtime() {
  const std::string own = variable("XDG_RUNTIME_DIR");
  return geteuid() != 0 && !own.empty() ? under(own, "gpumeter") : "/run/gpumeter";
}

Result<> use_simulator(const HostOptions& options, Host& host) {
  AgentConfig& config = host.config;
  const auto simulator = options.library.empty() ? find_simulator() : options.library;
  if (!simulator) return std::unexpected(simulator.error());
  host.scratch = std::make_unique<ScratchDirectory>();
  const std::string& root = host.scratch->path();
  if (root.empty()) return failure("--demo needs a temporary folder that it can write to; set TMPDIR");
  config.driver.library = *simulator;
  config.driver.environment = {"GPUMETER_SIM_SCENARIO=" + options.demo, "GPUMETER_SIM_ROOTFS=" + root};
  config.paths = {root, under(root, "proc"), under(root, "sys"), ""};
  return {};
}

}  // namespace

Result<Host> choose_host(const HostOptions& options) {
  Host host;
  host.config.driver = {options.library, {}, !options.no_gpm};
  if (!options.demo.empty()) {
    if (const auto ready = use_simulator(options, host); !ready) return std::unexpected(ready.error());
  }
  Paths& paths = host.config.paths;
  if (!options.rootfs.empty()) paths.rootfs = options.rootfs;
  if (!options.procfs.empty()) paths.procfs = options.procfs;
  if (!options.sysfs.empty()) paths.sysfs = options.sysfs;
  paths.runtime = options.runtime.empty() ? default_runtime() : options.runtime;
  return host;
}

}  // namespace gpumeter::cli

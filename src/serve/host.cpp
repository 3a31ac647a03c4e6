#include "serve/host.hpp"

#include <unistd.h>

#include <filesystem>

#include "base/environment.hpp"

namespace gpumeter {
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

Result<> use_simulator(const HostOptions& options, Host& host) {
  AgentConfig& config = host.config;
  const auto simulator = options.library.empty() ? find_simulator() : options.library;
  if (!simulator) return std::unexpected(simulator.error());
  host.scratch = std::make_unique<ScratchDirectory>();
  const std::string& root = host.scratch->path();
  if (root.empty()) return failure("--demo needs a temporary folder that it can write to; set TMPDIR");
  config.host_is_simulated = options.rootfs.empty();
  config.driver.library = *simulator;
  config.driver.environment = {"GPUMETER_SIM_SCENARIO=" + options.demo, "GPUMETER_SIM_ROOTFS=" + root};
  config.paths = {root, under(root, "proc"), under(root, "sys"), ""};
  return {};
}

/// What the flags leave open comes from the environment, unless the host is the simulator's.
owners::Config find_sources(const HostOptions& options) {
  owners::Config config = options.owners;
  const auto fill = [&](std::string& setting, const std::string& ambient) {
    if (setting.empty() && options.demo.empty()) setting = ambient;
    if (setting == "none") setting.clear();
  };
  const bool api_refused = config.kubeconfig == "none";
  const std::string docker = variable("DOCKER_HOST");
  fill(config.kubeconfig, variable("KUBECONFIG"));
  fill(config.node_name, variable("NODE_NAME"));
  fill(config.docker_socket, docker.starts_with("unix://") ? docker.substr(7) : "");
  fill(config.slurm_commands, variable("PATH"));
  config.in_cluster = !api_refused && options.demo.empty() && !variable("KUBERNETES_SERVICE_HOST").empty();
  // Images set KUBECONFIG to a file that only some of their users mount.
  const bool absent = !config.kubeconfig.contains(':') && access(config.kubeconfig.c_str(), F_OK) != 0;
  if (config.in_cluster && options.owners.kubeconfig.empty() && absent) config.kubeconfig.clear();
  return config;
}

}  // namespace

std::vector<std::string> runtime_folders(const HostOptions& options) {
  if (!options.runtime.empty()) return {options.runtime};
  const std::string own = variable("XDG_RUNTIME_DIR");
  if (geteuid() == 0 || own.empty()) return {"/run/gpumeter"};
  return {under(own, "gpumeter"), "/run/gpumeter"};
}

Result<Host> choose_host(const HostOptions& options) {
  Host host;
  host.config.driver = {options.library, {}, !options.no_gpm};
  host.config.x_display = options.x_display;
  if (!options.demo.empty()) {
    if (const auto ready = use_simulator(options, host); !ready) return std::unexpected(ready.error());
  }
  Paths& paths = host.config.paths;
  if (!options.rootfs.empty()) paths.rootfs = options.rootfs;
  const std::string mounted = under(paths.rootfs, options.mounted_procfs);
  if (!options.mounted_procfs.empty() && access(under(mounted, "1").c_str(), F_OK) == 0) paths.procfs = mounted;
  if (!options.procfs.empty()) paths.procfs = options.procfs;
  if (!options.sysfs.empty()) paths.sysfs = options.sysfs;
  if (options.demo.empty() || !options.procfs.empty()) host.config.load_procfs = paths.procfs;
  paths.runtime = runtime_folders(options).front();
  if (options.demo.empty() || !options.runtime.empty()) host.config.agent_folders = runtime_folders(options);
  host.config.owners = find_sources(options);
  return host;
}

}  // namespace gpumeter

#include "base/files.hpp"
#include "checks/doctor/findings.hpp"

namespace gpumeter::checks {
namespace {

using enum Finding::Grade;

/// The first whose `sign` is in the source's problem applies.
struct Remedy {
  std::string_view source;
  std::string_view sign;
  const char* what;
  const char* fix;
};

// clang-format off
constexpr auto remedies = std::to_array<Remedy>({
  {"proc", "", "No host PID namespace, so processes have no owners", "Set hostPID: true on the pod, or run the container with --pid=host"},
  {"users", "", "Users have numbers for names", "Check the host's user directory; in a container, mount the host's /etc/passwd below --path.rootfs"},
  {"containers", "", "Containers have ids for names", "Run as root or in the docker group; --docker.socket and --containerd.socket name a socket that has moved"},
  {"kubernetes", "HTTP 403", "Missing RBAC, so pods have no controllers or labels", "Bind gpumeter's service account to a ClusterRole with list and watch on pods"},
  {"kubernetes", "HTTP 401", "The API server refuses gpumeter's credentials", "Mount a current service account token, or mend --kubeconfig"},
  {"kubernetes", "", "The API server cannot be asked about pods", "Check the network, the certificate authority and --kubeconfig; --kubeconfig=none does without"},
  {"resource_slices", "HTTP 403", "Missing RBAC, so DRA devices go by their names alone", "Allow list on resourceslices in the group resource.k8s.io"},
  {"resource_slices", "", "DRA devices go by their names alone", "Check that the API server serves resource.k8s.io"},
  {"pod_files", "", "The node's files cannot name pods", "Run as root with /run/containerd or /var/log/containers below --path.rootfs"},
  {"kubelet", "", "No allocations, so a pod that holds a GPU and runs nothing is unseen", "Run as root with /var/lib/kubelet/pod-resources below --path.rootfs, or pass --kubelet.socket"},
  {"slurm", "", "Slurm jobs have no accounts or allocations", "Put scontrol and squeue on PATH or in --slurm.commands, or run as root"},
  {"slurm_controller", "", "Slurm's controller cannot be asked", "See that `scontrol show node` works for this user, and that --node-name is Slurm's name for the node"},
  {"nvidia_settings", "", "An old card's readings that NVML lacks stay absent", "Put nvidia-settings on PATH, and let this user into the X server, as with `xhost +SI:localuser:USER`"},
});
// clang-format on

Finding examine(const SourceStatus& source) {
  if (source.problem.empty()) return {ok, source.name};
  const auto* remedy = std::ranges::find_if(
      remedies, [&](const Remedy& one) { return one.source == source.name && source.problem.contains(one.sign); });
  if (remedy == remedies.end()) return {problem, source.name, source.problem};
  return {problem, fmt::format("{}: {}", source.name, remedy->what), source.problem, remedy->fix};
}

}  // namespace

Findings examine_sources(const Snapshot& snapshot) {
  const Attribution& attribution = snapshot.attribution;
  Findings findings;
  std::ptrdiff_t all = 0;
  std::ptrdiff_t unresolved = 0;
  for (const Gpu& gpu : snapshot.gpus) {
    all += std::ssize(gpu.processes);
    unresolved += std::ranges::count(gpu.processes, false, &Process::resolved);
  }
  const std::string count = fmt::format("{} of {} processes on GPUs have an owner", all - unresolved, all);
  findings.push_back(
      unresolved == 0
          ? Finding{ok, count}
          : Finding{
                problem, count, "the driver lists pids that --path.procfs lacks",
                "If it lasts: share the host's PID namespace (hostPID, --pid=host), and mount /proc without hidepid"});
  std::ranges::transform(attribution.sources, std::back_inserter(findings), examine);
  if (attribution.unmapped_allocations > 0)
    findings.push_back({problem,
                        fmt::format("{} allocated devices match no GPU here", attribution.unmapped_allocations),
                        "the agent's log names them", "Let gpumeter see all of the node's GPUs"});
  return findings;
}

Findings unused_sources(const Snapshot& snapshot, const owners::Config& config) {
  const auto is_unused = [&](std::string_view name) { return snapshot.attribution.source(name) == nullptr; };
  Findings findings;
  if (is_unused("kubernetes"))
    findings.push_back(config.knows_api_server()
                           ? examine({"kubernetes", "it has not answered in time"})
                           : Finding{note, "kubernetes: not in use", "no service account, KUBECONFIG or --kubeconfig",
                                     "On a Kubernetes node, give one for pods' controllers and labels"});
  if (is_unused("kubelet")) {
    findings.push_back(
        examine({"kubelet", under(config.paths.rootfs, "var/lib/kubelet/pod-resources") + " does not exist"}));
    if (!config.in_cluster)
      findings.back() = {note, "kubelet: not in use", findings.back().evidence,
                         "On a Kubernetes node, mount that folder below --path.rootfs"};
  }
  if (is_unused("containers") && is_unused("pod_files"))
    findings.push_back(
        {note, "containers: not in use", "no process on a GPU is in a container, so no runtime was asked"});
  if (is_unused("slurm") && is_unused("slurm_controller"))
    findings.push_back({note, "slurm: not in use", under(config.paths.sysfs, "fs/cgroup") + " has no job of Slurm's",
                        "On a Slurm node with jobs, set ProctrackType=proctrack/cgroup"});
  return findings;
}

}  // namespace gpumeter::checks

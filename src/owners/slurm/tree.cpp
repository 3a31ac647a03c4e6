#include "owners/slurm/tree.hpp"

#include <algorithm>
#include <filesystem>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/host_name.hpp"
#include "owners/cgroup.hpp"
#include "owners/context.hpp"
#include "owners/slurm/syntax.hpp"

namespace gpumeter::owners::slurm {
namespace {

std::vector<std::string> folders_in(const std::string& path) {
  std::vector<std::string> names;
  for (auto& entry : entries_of(path)) {
    if (entry.is_directory) names.push_back(std::move(entry.name));
  }
  std::ranges::sort(names);
  return names;
}

std::vector<std::uint32_t> pids_in(const std::string& folder) {
  std::vector<std::uint32_t> pids;
  const std::string text = read_file(under(folder, "cgroup.procs")).value_or("");
  for (const std::string_view line : split(text, '\n')) {
    if (const auto pid = parse_number<std::uint32_t>(line); pid.value_or(0) > 0) pids.push_back(*pid);
  }
  return pids;
}

/// The processes at and below a cgroup, other than Slurm's own.
void collect_tasks(const std::string& folder, int depth, std::vector<std::uint32_t>& pids) {
  pids.append_range(pids_in(folder));
  for (const std::string& name : depth > 0 ? folders_in(folder) : std::vector<std::string>{}) {
    if (name != "slurm") collect_tasks(under(folder, name), depth - 1, pids);
  }
}

/// A job's cgroup can outlive it, and is then empty.
bool is_populated(const std::string& folder) {
  if (const auto events = read_file(under(folder, "cgroup.events"))) return value_of_line(*events, "populated") != "0";
  std::vector<std::uint32_t> pids;
  collect_tasks(folder, 3, pids);
  return !pids.empty();
}

void add_jobs(Tree& tree, const std::string& parent, std::optional<unsigned> uid) {
  for (const std::string& name : folders_in(parent)) {
    const auto key = slurm_job_in(name);
    if (key && is_populated(under(parent, name)))
      tree.jobs.try_emplace(std::string(*key), JobFolder{under(parent, name), uid});
  }
}

/// cgroup v2: SLICE/[NODE_]slurmstepd.scope/JOB
bool scan_scopes(const std::string& root, Tree& tree) {
  bool found = false;
  for (const std::string& slice : folders_in(root)) {
    if (!slice.ends_with(".slice")) continue;
    for (const std::string& scope : folders_in(under(root, slice))) {
      if (!scope.ends_with("slurmstepd.scope")) continue;
      found = true;
      if (scope.ends_with("_slurmstepd.scope")) tree.node = cut(scope, "_slurmstepd.scope").first;
      add_jobs(tree, under(under(root, slice), scope), std::nullopt);
    }
  }
  return found;
}

/// cgroup v1: slurm[_NODE]/uid_U/job_J
bool scan_hierarchy(const std::string& root, Tree& tree) {
  bool found = false;
  for (const std::string& top : folders_in(root)) {
    if (top != "slurm" && !top.starts_with("slurm_")) continue;
    found = true;
    if (top != "slurm") tree.node = cut(top, "_").second;
    for (const std::string& user : folders_in(under(root, top))) {
      if (user.starts_with("uid_"))
        add_jobs(tree, under(under(root, top), user), parse_number<unsigned>(cut(user, "_").second));
    }
  }
  return found;
}

std::string read_gres_conf(const Config& config) {
  const std::filesystem::path own = variable("SLURM_CONF");
  if (!own.empty()) return read_file(own.parent_path() / "gres.conf").value_or("");
  const auto path =
      first_present(config, {"etc/slurm/gres.conf", "etc/slurm-llnl/gres.conf", "run/slurm/conf/gres.conf"});
  return path ? read_file(*path).value_or("") : "";
}

/// The step daemon's title is "slurmstepd: [JOB.STEP]". Only root can have started it.
std::string id_from_title(const Procfs& procfs, const std::string& step) {
  for (const std::uint32_t pid : pids_in(under(step, "slurm"))) {
    const std::string title = procfs.uid(pid) == 0U ? procfs.memory_of(pid, "cmdline").value_or("") : "";
    const auto id = cut(cut(title, "slurmstepd: [").second, ".").first;
    if (parse_number<unsigned>(id)) return std::string(id);
  }
  return "";
}

/// A user can forge all of this, so it never overrides what the cgroup says. Returns whether Slurm had set it up.
bool add_environment(Job& job, std::string_view environment, std::string_view step) {
  std::map<std::string_view, std::string_view> variables;
  for (const std::string_view entry : split(environment, '\0')) {
    if (entry.starts_with("SLURM_") || entry.starts_with("CUDA_VISIBLE_DEVICES=")) variables.insert(cut(entry, "="));
  }
  if (!parse_number<unsigned>(variables["SLURM_JOB_ID"])) return false;
  job.described = true;
  if (job.id.empty()) job.id = variables["SLURM_JOB_ID"];
  if (job.account.empty()) job.account = valid_utf8(variables["SLURM_JOB_ACCOUNT"]);
  // Other steps inherit the job's list from its first node, which may not be this one.
  const auto nodes = parse_number<unsigned>(variables["SLURM_JOB_NUM_NODES"]).value_or(1);
  if (step == "step_batch" || step == "step_interactive" || nodes == 1)
    job.gpu_indexes.merge(parse_indexes(variables["SLURM_JOB_GPUS"]));
  job.gpu_indexes.merge(parse_indexes(variables["SLURM_STEP_GPUS"]));
  // Its numbers are renumbered within the job's cgroup, but its UUIDs hold.
  for (const std::string_view id : split(variables["CUDA_VISIBLE_DEVICES"], ',')) {
    if (auto device = parse_device_id(id); device && !device->uuid.empty()) job.gpu_uuids.insert(std::move(*device));
  }
  return true;
}

void inspect_tasks(Job& job, const Procfs& procfs, std::vector<std::uint32_t> tasks, std::string_view step) {
  constexpr std::size_t most_tried = 4;
  std::ranges::sort(tasks);
  tasks.resize(std::min(tasks.size(), most_tried));
  for (const std::uint32_t pid : tasks) {
    const auto uid = procfs.uid(pid);
    // Slurm's own helpers in a step run as root.
    if (uid && (!job.uid || job.uid == 0U)) job.uid = uid;
    if (add_environment(job, procfs.memory_of(pid, "environ").value_or(""), step)) return;
  }
}

}  // namespace

std::optional<Tree> scan_tree(const Config& config, bool known) {
  Tree tree;
  const std::string root = under(config.paths.sysfs, "fs/cgroup");
  const bool found = scan_scopes(root, tree) || scan_hierarchy(under(root, "freezer"), tree) ||
                     scan_hierarchy(under(root, "devices"), tree) || scan_scopes(under(root, "unified"), tree);
  if (!found && !known && !first_present(config, {"run/slurmd.pid", "run/slurm/slurmd.pid"})) return std::nullopt;
  if (tree.node.empty())
    tree.node = config.node_name.empty() ? std::string(cut(host_name(), ".").first) : config.node_name;
  tree.minors = configured_minors(read_gres_conf(config), tree.node);
  return tree;
}

Job inspect_job(const Procfs& procfs, const std::string& key, const JobFolder& folder, std::uint32_t known_task) {
  Job job{.id = parse_number<unsigned>(key) ? key : "", .uid = folder.uid};
  const auto steps = folder.path.empty() ? std::vector<std::string>{} : folders_in(folder.path);
  for (const std::string& step : steps) {
    if (job.id.empty()) job.id = id_from_title(procfs, under(folder.path, step));
  }
  for (const std::string& step : steps) {
    std::vector<std::uint32_t> tasks;
    collect_tasks(under(folder.path, step), 2, tasks);
    // The extern step's only task is a sleep that runs as root, with no environment.
    if (step != "step_extern") inspect_tasks(job, procfs, std::move(tasks), step);
  }
  if (known_task != 0 && job.account.empty() && job.gpu_indexes.empty()) inspect_tasks(job, procfs, {known_task}, "");
  if (folder.uid) job.uid = folder.uid;
  return job;
}

}  // namespace gpumeter::owners::slurm

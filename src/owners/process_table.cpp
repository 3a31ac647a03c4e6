#include "owners/process_table.hpp"

#include "base/text.hpp"

namespace gpumeter::owners {
namespace {

/// A process on several GPUs is read once a round.
constexpr Seconds same_round = 0.05;

/// A process can be moved to another cgroup, though few that use a GPU ever are.
constexpr Seconds recheck_period = 60;

/// How old a process's name, CPU and memory may be while nobody looks at them.
constexpr Seconds unwatched_period = 15;

/// Between half the period and all of it, so that no one round reads every process.
Seconds staggered(Seconds period, std::uint32_t pid) {
  constexpr unsigned steps = 32;
  return period * (1 - (pid % steps / (2.0 * steps)));
}

Process::Role role_of(std::string_view command, const ProcessSample& use) {
  constexpr auto display_servers = parts::names("X", "Xorg", "Xorg.bin", "Xwayland", "Xvnc", "gnome-shell", "kwin_x11",
                                                "kwin_wayland", "mutter", "sway", "weston", "Hyprland", "cosmic-comp");
  if (command.starts_with("nvidia-cuda-mps")) return Process::Role::mps_server;
  const bool draws = (use.lists & ProcessSample::graphics) != 0;
  return draws && std::ranges::contains(display_servers, command) ? Process::Role::display_server
                                                                  : Process::Role::ordinary;
}

}  // namespace

ProcessTable::ProcessTable(const ContextPtr& context, Claims& claims, Users& users)
    : context_(context),
      procfs_(context->config.paths.procfs),
      exits_(context->config.paths.procfs),
      foreign_(procfs_.is_foreign()),
      claims_(claims),
      users_(users) {
  if (foreign_ && context_->config.needs.process_owners) {
    context_->report("proc", failure("not in the host's PID namespace, so processes outside this one cannot be named; "
                                     "use hostPID or --pid=host"));
  }
}

void ProcessTable::update(const GpuSample& sample, Seconds now, bool looks) {
  if (sample.processes.empty()) return;
  for (const std::uint32_t pid : exits_.exited()) {
    if (const auto entry = entries_.find(pid); entry != entries_.end()) entry->second.exit_watch = {};
  }
  for (const ProcessSample& use : sample.processes) {
    if (use.pid == 0) continue;
    Entry& entry = entries_[use.pid];
    const bool known_alive = entry.exit_watch && entry.claim && !looks && now < entry.read_again_at;
    if (!known_alive && now - entry.read_at >= same_round) update(entry, use, now);
    entry.seen_at = now;
  }
}

void ProcessTable::update(Entry& entry, const ProcessSample& use, Seconds now) {
  const Seconds elapsed = now - std::exchange(entry.read_at, now);
  // The watch comes first, so that it is on the process that is then read, or on one that has already exited.
  Fd exit_watch = entry.exit_watch ? std::move(entry.exit_watch) : exits_.watch(use.pid, entries_.size());
  auto stat = procfs_.stat(use.pid);
  const bool same = stat && entry.claim && !entry.gone && stat->start_time == entry.stat.start_time;
  // The load of a process that has just ended is still its owner's, even if the pid has gone to another since.
  const bool ended = !same && entry.claim && !entry.gone && (!stat || use.lists == 0);
  if (ended) {
    entry.gone = true;
    return;
  }
  if (!same) entry = {.read_at = now};
  if (!stat) return;
  if (same) entry.cpu = std::max(stat->cpu_seconds - entry.stat.cpu_seconds, 0.0) / elapsed;
  entry.stat = std::move(*stat);
  entry.exit_watch = std::move(exit_watch);
  entry.read_again_at = now + staggered(unwatched_period, use.pid);
  if (now >= entry.recheck_at) find_owner(entry, use.pid, now);
}

void ProcessTable::find_owner(Entry& entry, std::uint32_t pid, Seconds now) {
  // Some drivers give the host's pids in every namespace, where they may belong to anything.
  if (foreign_ && !entry.claim && !procfs_.has_gpu_open(pid)) return;
  const auto text = procfs_.cgroup(pid);
  const auto uid = procfs_.uid(pid);
  const auto after = procfs_.stat(pid);
  if (!text || !uid || !after || after->start_time != entry.stat.start_time) return;
  Cgroup cgroup = parse_cgroup(*text);
  // Under cgroup v1 a process that is exiting seems to be in no container, pod or job.
  if (after->exiting && (entry.claim || !cgroup.has_job_or_container())) return;
  entry.uid = *uid;
  entry.user = users_.name(*uid, now).value_or(std::to_string(*uid));
  entry.claim = claims_.claim(std::move(cgroup), *uid, pid, now);
  entry.recheck_at = now + staggered(recheck_period, pid);
}

std::vector<Process> ProcessTable::describe(const GpuSample& sample) const {
  std::vector<Process> processes;
  processes.reserve(sample.processes.size());
  for (const ProcessSample& use : sample.processes) {
    const auto found = entries_.find(use.pid);
    if (found == entries_.end() || !found->second.claim) {
      processes.push_back({use});
      continue;
    }
    const Entry& entry = found->second;
    processes.push_back({use, entry.claim->owner, role_of(entry.stat.command, use), entry.stat.command, entry.user,
                         entry.gone ? std::nullopt : entry.cpu,
                         entry.gone ? std::nullopt : std::optional(entry.stat.resident_bytes)});
  }
  return processes;
}

bool ProcessTable::refresh_user_names(Seconds now) {
  bool changed = false;
  std::map<unsigned, std::optional<std::string>> names;
  for (auto& [pid, entry] : entries_) {
    if (!entry.claim) continue;
    const auto [name, is_new] = names.try_emplace(entry.uid);
    if (is_new) name->second = users_.name(entry.uid, now);
    if (name->second) changed = std::exchange(entry.user, *name->second) != *name->second || changed;
  }
  return changed;
}

void ProcessTable::forget_older_than(Seconds time) {
  if (std::erase_if(entries_, [&](const auto& entry) { return entry.second.seen_at < time; }) > entries_.size())
    entries_.rehash(0);
}

}  // namespace gpumeter::owners

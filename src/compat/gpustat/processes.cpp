#include "compat/gpustat/processes.hpp"

#include <bit>
#include <cmath>
#include <thread>

#include "base/text.hpp"
#include "model/scale.hpp"

namespace gpumeter::compat::as_gpustat {
namespace {

constexpr Seconds cpu_window = 0.1;

struct CpuMark {
  owners::ProcessStat stat;
  Seconds at = steady_now();
};

/// A process that has rewritten its title may have put spaces between the words, and no NUL at their end.
std::vector<std::string> words_of(std::string_view line) {
  if (line.empty()) return {"?"};
  const bool terminated = line.ends_with('\0');
  if (terminated || line.ends_with(' ')) line.remove_suffix(1);
  const auto words = split(line, terminated && line.contains('\0') ? '\0' : ' ');
  return {words.begin(), words.end()};
}

void add_use_since(const CpuMark& before, const owners::Procfs& procfs, std::uint32_t pid, ProcessRow& row) {
  const auto stat = procfs.stat(pid);
  if (!stat || stat->start_time != before.stat.start_time) return;
  const double cores = std::max(stat->cpu_seconds - before.stat.cpu_seconds, 0.0) / (steady_now() - before.at);
  row.cpu_percent = std::round(cores * 1000) / 10;
  row.resident_bytes = static_cast<std::int64_t>(procfs.exact_resident_bytes(pid).value_or(stat->resident_bytes));
}

}  // namespace

void ProcessDetails::read(std::span<const Gpu* const> gpus) {
  known_.clear();
  for (const Gpu* gpu : gpus) {
    // A pid that is not resolved may be of another namespace, and mean some other process in this one.
    for (const Process& process : gpu->processes) {
      if (process.resolved()) known_[process.use.pid] = {.user = process.user, .words = {process.command}};
    }
  }
  std::map<std::uint32_t, CpuMark> marks;
  for (const auto& [pid, row] : known_) {
    if (auto stat = options_.shows_cpu() ? procfs_.stat(pid) : std::nullopt) marks.emplace(pid, CpuMark{*stat});
  }
  const Seconds window_end = steady_now() + cpu_window;
  if (options_.shows_commands()) read_command_lines();
  if (!marks.empty()) std::this_thread::sleep_for(as_duration(window_end - steady_now()));
  for (const auto& [pid, before] : marks) add_use_since(before, procfs_, pid, known_[pid]);
}

void ProcessDetails::read_command_lines() {
  std::erase_if(unreadable_, [&](std::uint32_t pid) { return !known_.contains(pid); });
  std::vector<std::uint32_t> pids;
  for (const auto& [pid, row] : known_) {
    if (!unreadable_.contains(pid)) pids.push_back(pid);
  }
  const auto lines = procfs_.memory_of_each(pids, "cmdline");
  for (std::size_t i = 0; i < pids.size(); ++i) {
    if (lines[i]) {
      known_[pids[i]].words = words_of(*lines[i]);
    } else {
      unreadable_.insert(pids[i]);
    }
  }
}

std::vector<ProcessRow> ProcessDetails::rows_of(const Gpu& gpu) const {
  // Under MIG, a process is listed once for each of its slices.
  std::map<std::uint32_t, ProcessSample> by_pid;
  for (const Process& process : gpu.processes) {
    ProcessSample& use = by_pid.try_emplace(process.use.pid, ProcessSample{process.use.pid}).first->second;
    use.lists |= process.use.lists;
    add_if_known(use.memory, process.use.memory);
  }
  std::vector<ProcessRow> rows;
  for (const unsigned list : {ProcessSample::compute, ProcessSample::graphics, ProcessSample::mps}) {
    for (const auto& [pid, use] : by_pid) {
      if (std::countr_zero(use.lists) != std::countr_zero(list)) continue;
      const auto known = known_.find(pid);
      ProcessRow& row = rows.emplace_back(known == known_.end() ? ProcessRow{} : known->second);
      if (pid != 0) row.pid = pid;
      if (use.memory > 0) row.gpu_mebibytes = static_cast<std::int64_t>(mebi.from_base(*use.memory));
    }
  }
  return rows;
}

}  // namespace gpumeter::compat::as_gpustat

#include "views/top/process_rows.hpp"

#include <set>

#include "base/text.hpp"
#include "views/words.hpp"

namespace gpumeter::views::tui {
namespace {

/// A sum that lacks a part is unknown, not smaller.
void add_strictly(std::optional<double>& sum, const std::optional<double>& part) {
  sum = sum && part ? std::optional(*sum + *part) : std::nullopt;
}

void add_processes(const Watched& host, const Gpu& gpu, const CommandLines& lines, ProcessRows& rows) {
  std::map<std::tuple<const std::optional<unsigned>&, const OwnerName&>, const Workload*> workloads;
  for (const Workload& workload : gpu.workloads)
    workloads.emplace(std::tie(workload.gpu_instance, workload.owner->name), &workload);
  for (const Process& process : gpu.processes) {
    const ProcessSample& use = process.use;
    if (use.lists == 0) continue;
    ProcessRow row{.id = {&host, gpu.identity.index, use.gpu_instance, use.pid},
                   .owner = process.owner,
                   .gpu = &gpu,
                   .process = &process,
                   .owner_name = owner_text(process.owner->name),
                   .user = process.user,
                   .command = lines.of(host.view, process),
                   .load = use.shares ? std::optional(use.shares->sm) : std::nullopt,
                   .memory = use.memory,
                   .cpu = process.cpu,
                   .resident = process.resident_bytes};
    if (const auto found = workloads.find(std::tie(use.gpu_instance, process.owner->name)); found != workloads.end()) {
      row.holdings = {{&host, &gpu, found->second}};
      row.idle = found->second->now.idle;
    }
    rows.push_back(std::move(row));
  }
}

void sum_holdings(ProcessRow& row) {
  std::set<std::pair<const Gpu*, std::optional<unsigned>>> devices;
  row.load = row.memory = row.joules = 0;
  row.idle = row.holdings.front().workload->now.idle;
  for (const auto& [host, gpu, workload] : row.holdings) {
    devices.emplace(gpu, workload->gpu_instance);
    add_strictly(row.load, workload->now.utilization);
    add_strictly(row.memory, workload->now.memory);
    add_strictly(row.joules, workload->joules);
    row.idle = std::min(row.idle, workload->now.idle);
  }
  if (row.load) *row.load /= static_cast<double>(devices.size());
}

void sum_processes(ProcessRow& row, std::span<const ProcessRow* const> processes) {
  std::set<std::pair<const Watched*, std::uint32_t>> seen;
  if (!processes.empty()) row.cpu = row.resident = 0;
  for (const ProcessRow* process : processes) {
    // One that is on several GPUs has a row for each.
    if (!seen.emplace(process->id.host, process->id.number).second) continue;
    add_strictly(row.cpu, process->cpu);
    add_strictly(row.resident, process->resident);
  }
  row.command = seen.empty() ? "no process" : counted(seen.size(), "process");
}

}  // namespace

std::string owner_key(const Watched& host, const OwnerName& name) {
  // A job or a user is the same on every host, and a container or a service only has the same name.
  const bool spans = name.kind == OwnerKind::slurm_job || name.kind == OwnerKind::user || name.kind == OwnerKind::pod;
  return spans ? owner_text(name) : owner_text(name) + '\n' + host.view.name;
}

ProcessRows all_processes(const Cluster& cluster, const CommandLines& lines) {
  ProcessRows rows;
  for (const Watched& host : cluster) {
    for (const Gpu& gpu : host.gpus()) add_processes(host, gpu, lines, rows);
  }
  return rows;
}

ProcessRows all_owners(const Cluster& cluster, const ProcessRows& processes) {
  ProcessRows rows;
  std::map<std::string, std::size_t> places;
  const auto place_of = [&](const Watched& host, const OwnerPtr& owner) {
    const auto [found, is_new] = places.try_emplace(owner_key(host, owner->name), rows.size());
    if (is_new)
      rows.push_back({.id = {.owner = found->first},
                      .owner = owner,
                      .owner_name = owner_text(owner->name),
                      .user = owner->name.user});
    return found->second;
  };
  for (const Watched& host : cluster) {
    for (const Gpu& gpu : host.gpus()) {
      for (const Workload* holder : all_holders(gpu)) {
        const std::size_t place = place_of(host, holder->owner);
        rows[place].holdings.push_back({&host, &gpu, holder});
      }
    }
  }
  std::map<std::size_t, std::vector<const ProcessRow*>> members;
  for (const ProcessRow& process : processes) members[place_of(*process.id.host, process.owner)].push_back(&process);
  for (std::size_t place = 0; place < rows.size(); ++place) {
    if (!rows[place].holdings.empty()) sum_holdings(rows[place]);
    sum_processes(rows[place], members[place]);
  }
  return rows;
}

}  // namespace gpumeter::views::tui

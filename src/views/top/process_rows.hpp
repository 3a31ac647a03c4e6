#pragma once

// What the lower table lists: processes, and the owners that they are grouped under.

#include "views/top/command_lines.hpp"

namespace gpumeter::views::tui {

/// An owner's account on one GPU or slice.
struct Holding {
  const Watched* host;
  const Gpu* gpu;
  const Workload* workload;
};

/// A process on one GPU or slice, or an owner with the sums over all that it holds.
struct ProcessRow {
  RowId id;
  OwnerPtr owner;
  const Gpu* gpu = nullptr;          ///< null for an owner
  const Process* process = nullptr;  ///< likewise
  std::vector<Holding> holdings{};
  std::string owner_name{};
  std::string user{};
  std::string command{};
  std::optional<double> load{};
  std::optional<double> memory{};
  std::optional<double> cpu{};
  std::optional<double> resident{};
  std::optional<double> joules{};
  std::optional<Seconds> idle{};
};

using ProcessRows = std::vector<ProcessRow>;

/// By host, GPU and pid.
ProcessRows all_processes(const Cluster& cluster, const CommandLines& lines);

/// Everyone who holds a GPU, with or without a process on it.
ProcessRows all_owners(const Cluster& cluster, const ProcessRows& processes);

/// The `id.owner` of the owner that a process belongs under.
std::string owner_key(const Watched& host, const OwnerName& name);

}  // namespace gpumeter::views::tui

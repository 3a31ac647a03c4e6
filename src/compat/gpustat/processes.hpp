#pragma once

#include <map>
#include <set>

#include "compat/gpustat/report.hpp"
#include "model/snapshot.hpp"
#include "owners/procfs.hpp"

namespace gpumeter::compat::as_gpustat {

/// Adds what a Snapshot leaves out of its processes: their command lines, and their CPU use at this moment.
class ProcessDetails {
 public:
  ProcessDetails(const Options& options, std::string procfs) : options_(options), procfs_(std::move(procfs)) {}

  /// Reads what the options show, once for each process. CPU use takes 0.1 s, for all of them together.
  void read(std::span<const Gpu* const> gpus);

  /// Each pid once: those that compute, then those that draw, then the clients of MPS.
  std::vector<ProcessRow> rows_of(const Gpu& gpu) const;

 private:
  void read_command_lines();

  const Options& options_;
  owners::Procfs procfs_;
  std::map<std::uint32_t, ProcessRow> known_;
  std::set<std::uint32_t> unreadable_;  ///< each try at a process that is stuck would cost a second and a thread
};

}  // namespace gpumeter::compat::as_gpustat

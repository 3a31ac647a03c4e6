#pragma once

#include "compat/gpustat/processes.hpp"
#include "views/driver_reader.hpp"

namespace gpumeter::compat::as_gpustat {

/// Makes a Report at once, and then one each interval.
class Reporter {
 public:
  /// Without `indexes`, it reports every GPU.
  Reporter(Host host, const Options& options, std::vector<unsigned> indexes, int stop_fd = -1);

  /// Nothing if `stop_fd` became readable first.
  Result<std::optional<Report>> next();

 private:
  Result<SnapshotPtr> await_snapshot();
  std::vector<unsigned> indexes_in(const Snapshot& snapshot) const;
  bool is_ready(const Snapshot& snapshot) const;
  bool may_yet_answer(const Gpu& gpu) const;
  Result<Report> report_on(const Snapshot& snapshot);

  const Options& options_;
  std::vector<unsigned> indexes_;
  int stop_fd_;
  Seconds started_at_ = steady_now();
  std::optional<Seconds> reported_at_;
  views::DriverReader reader_;
  ProcessDetails details_;
};

}  // namespace gpumeter::compat::as_gpustat

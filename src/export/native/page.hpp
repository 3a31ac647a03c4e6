#pragma once

#include <vector>

#include "export/exposition.hpp"
#include "model/snapshot.hpp"

namespace gpumeter::native {

Labels owner_labels(const OwnerName& name, std::optional<unsigned> gpu_instance);

/// A Snapshot with the labels that many families share, made once.
struct Page {
  struct LabelledGpu {
    const Gpu& gpu;
    Labels labels;
  };
  struct LabelledReadings {
    const Readings& readings;
    Labels labels;
  };
  struct LabelledWorkload {
    const Workload& workload;
    std::string_view gpu;
    Labels owner;
  };
  struct LabelledProcess {
    std::string_view gpu;
    Labels labels;
    std::optional<double> memory;
    std::optional<double> utilization;
  };

  /// Processes beyond `most_processes` are summed into one for each GPU. With 0, there are none at all.
  Page(const Snapshot& source, std::size_t most_processes);

  const Snapshot& snapshot;
  std::vector<LabelledGpu> gpus;
  std::vector<LabelledReadings> boards;
  std::vector<LabelledReadings> slices;
  std::vector<LabelledReadings> units;
  std::vector<LabelledWorkload> workloads;
  std::vector<LabelledProcess> processes;

 private:
  void add_processes(const LabelledGpu& owner, std::size_t most);
};

}  // namespace gpumeter::native

#pragma once

#include "export/dcgm/counters.hpp"
#include "export/dcgm/options.hpp"

namespace gpumeter::dcgm {

using LabelMap = std::map<std::string, std::string>;

/// The labels that follow a device's own. dcgm-exporter sorts each of the two groups by itself.
struct Tail {
  LabelMap labels{};      ///< fields of type `label`, the pod's labels, and those of DCGM_EXP_*
  LabelMap attributes{};  ///< who holds the device, and the XID. They win over a label of the same name

  Labels text() const;
};

/// A device, with one tail for each series that a field has on it.
struct Target {
  struct Holder {
    Tail tail;
    Labels text{};
    const Allocation* allocation = nullptr;
  };

  Device device;
  Labels head;
  Tail plain;
  std::vector<Holder> holders{};  ///< never empty; the only one may be nobody

  void write(Exposition& out, double value) const;
  void write(Exposition& out, double value, const Tail& more) const;
};

/// A Snapshot as dcgm-exporter sees it.
struct Page {
  Page(const Snapshot& source, const Options& given, const Counters& counters);

  /// The GPUs that have a target, each as a whole.
  std::vector<Target> boards() const;

  const Snapshot& snapshot;
  const Options& options;
  std::span<const Counter> label_fields;
  std::vector<Target> targets;

 private:
  Target target_of(const Device& device) const;
};

/// The labels that say which device a series is of.
Labels head_of(const Device& device, const Options& options);

/// DCGM's ids for a GPU's slices, which are not their instance ids.
std::map<unsigned, const Slice*> slices_by_id(const Gpu& gpu);

/// The pods, containers and jobs that a device's series are repeated for.
std::vector<Target::Holder> holders_of(const Device& device, const Tail& plain, const Options& options);

/// In shared mode, two fields have the device's series once and then each pod's own use. False for any other.
bool write_shared_use(const Counter& counter, const Target& target, const Options& options, Exposition& out);

}  // namespace gpumeter::dcgm

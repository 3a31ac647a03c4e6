#pragma once

// What the kernel says of GPUs, apart from NVML.

#include "base/paths.hpp"
#include "model/pci.hpp"
#include "model/sample.hpp"

namespace gpumeter::probe {

/// These read only sysfs, which neither waits for the driver nor wakes a GPU.
class Bus {
 public:
  explicit Bus(const std::string& sysfs);

  /// Those that NVIDIA's module has, by address.
  std::vector<PciAddress> gpus() const;
  bool is_passed_through(PciAddress gpu) const;

  /// One of the files in its `power` folder, trimmed; empty if there is none.
  std::string power(PciAddress gpu, std::string_view file) const;

 private:
  std::string driver_of(std::string_view device) const;

  std::string devices_;
};

/// Fills in `on_bus` and `may_sleep`. This enters the kernel module, so it is for the probe alone.
void add_bus_facts(const Paths& paths, DriverStatus& status);

}  // namespace gpumeter::probe

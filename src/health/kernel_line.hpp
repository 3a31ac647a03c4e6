#pragma once

#include <cstdint>
#include <variant>

#include "base/clock.hpp"
#include "model/pci.hpp"

namespace gpumeter::health {

struct KernelXid {
  PciAddress gpu{};
  unsigned code = 0;
  Seconds logged_at = 0;  ///< by the kernel's clock
  std::optional<unsigned> gpu_instance{};
  std::uint32_t pid = 0;  ///< 0 if it names none
  std::string command{};
  std::string detail{};
  bool implied = false;  ///< the line has no number, and says that the GPU has fallen off the bus

  /// NVLink's newer XIDs say whether they are.
  bool fatal() const { return detail.contains(" Fatal"); }
};

struct DriverLoaded {};

using KernelNews = std::variant<std::monostate, KernelXid, DriverLoaded>;

/// One record of /dev/kmsg: "PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;TEXT". Only what the kernel itself wrote is news.
KernelNews parse_kernel_line(std::string_view line);

}  // namespace gpumeter::health

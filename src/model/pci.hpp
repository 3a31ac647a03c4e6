#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace gpumeter {

/// A GPU's place on the bus. It is always function 0, which the kernel's log leaves out.
struct PciAddress {
  unsigned domain = 0;
  unsigned bus = 0;
  unsigned device = 0;

  /// "DOMAIN:BUS:DEVICE" in hexadecimal of any width and case, with or without ".FUNCTION".
  static std::optional<PciAddress> parse(std::string_view text);

  std::string kernel_name() const;
  std::string nvml_name() const;
  auto operator<=>(const PciAddress&) const = default;
};

}  // namespace gpumeter

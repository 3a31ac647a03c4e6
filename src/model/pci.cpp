#include "model/pci.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace gpumeter {

std::optional<PciAddress> PciAddress::parse(std::string_view text) {
  const auto pieces = split(cut(text, ".").first, ':');
  if (pieces.size() != 3) return std::nullopt;
  const auto domain = parse_number<unsigned>(pieces[0], 16);
  const auto bus = parse_number<unsigned>(pieces[1], 16);
  const auto device = parse_number<unsigned>(pieces[2], 16);
  return domain && bus && device ? std::optional(PciAddress{*domain, *bus, *device}) : std::nullopt;
}

std::string PciAddress::kernel_name() const { return fmt::format("{:04x}:{:02x}:{:02x}.0", domain, bus, device); }
std::string PciAddress::nvml_name() const { return fmt::format("{:08X}:{:02X}:{:02X}.0", domain, bus, device); }

}  // namespace gpumeter

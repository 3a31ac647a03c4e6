#include "probe/bus.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"

namespace gpumeter::probe {
namespace {

std::string module_file(const Paths& paths, PciAddress gpu, std::string_view name) {
  const auto path = under(paths.procfs, fmt::format("driver/nvidia/gpus/{}/{}", gpu.kernel_name(), name));
  return valid_utf8(read_files_that_may_hang({&path, 1}, 16 * kibibyte).front().value_or(""));
}

/// Nothing for a GPU that is not for this process: a container may have been given only some.
std::optional<Identity> identify(const Paths& paths, PciAddress gpu) {
  const std::string facts = module_file(paths, gpu, "information");
  const auto minor = parse_number<unsigned>(value_of_line(facts, "Device Minor:"));
  const bool excluded = value_of_line(facts, "GPU Excluded:") == "Yes" || value_of_line(facts, "Blacklisted:") == "Yes";
  if (!minor || excluded) return std::nullopt;
  if (access(under(paths.rootfs, fmt::format("dev/nvidia{}", *minor)).c_str(), R_OK | W_OK) != 0) return std::nullopt;
  const std::string_view uuid = value_of_line(facts, "GPU UUID:");
  return Identity{.uuid = uuid.contains('?') ? "" : std::string(uuid),
                  .name = std::string(value_of_line(facts, "Model:")),
                  .minor = minor,
                  .pci_bus_id = gpu.nvml_name()};
}

}  // namespace

Bus::Bus(const std::string& sysfs) : devices_(under(sysfs, "bus/pci/devices")) {}

std::string Bus::driver_of(std::string_view device) const {
  const std::string target = link_target(fmt::format("{}/{}/driver", devices_, device));
  return target.substr(target.rfind('/') + 1);
}

std::vector<PciAddress> Bus::gpus() const {
  std::vector<PciAddress> found;
  for (const DirectoryEntry& device : entries_of(devices_)) {
    const auto address = PciAddress::parse(device.name);
    if (!address || !device.name.ends_with(".0") || driver_of(device.name) != "nvidia") continue;
    const bool virtual_function = !link_target(fmt::format("{}/{}/physfn", devices_, device.name)).empty();
    if (!virtual_function) found.push_back(*address);
  }
  std::ranges::sort(found);
  return found;
}

bool Bus::is_passed_through(PciAddress gpu) const {
  const std::string driver = driver_of(gpu.kernel_name());
  return driver.contains("vfio") || driver == "pci-stub" || driver == "pciback";
}

std::string Bus::power(PciAddress gpu, std::string_view file) const {
  return std::string(trim(read_file(fmt::format("{}/{}/power/{}", devices_, gpu.kernel_name(), file)).value_or("")));
}

void add_bus_facts(const Paths& paths, DriverStatus& status) {
  const auto gpus = Bus(paths.sysfs).gpus();
  for (const PciAddress gpu : gpus) {
    const std::string facts = module_file(paths, gpu, "power");
    if (!facts.empty()) status.may_sleep = value_of_line(facts, "Runtime D3 status:").starts_with("Enabled");
    if (status.may_sleep != true) break;
  }
  if (gpus.size() <= status.gpu_count) return;
  for (const PciAddress gpu : gpus) {
    if (auto identity = identify(paths, gpu)) status.on_bus.push_back(std::move(*identity));
  }
  if (status.on_bus.size() <= status.gpu_count) status.on_bus.clear();
}

}  // namespace gpumeter::probe

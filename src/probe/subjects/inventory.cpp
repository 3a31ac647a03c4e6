#include "probe/subject.hpp"

namespace gpumeter::probe {
namespace {

template <Fn F, unsigned... Arguments>
Group text(Reading reading) {
  return {
      {reading}, once, [=](Gpu& gpu) { return gpu.set_text(reading, gpu.driver.text<F>(gpu.handle, Arguments...)); }};
}

/// Validating reads the whole InfoROM, which is slow on a busy GPU. Not even an event repeats it.
struct InforomCheck {
  std::optional<bool> valid;

  Absence operator()(Gpu& gpu) {
    if (!valid) {
      const Return code = gpu.driver.call<Fn::validate_inforom>(gpu.handle);
      if (code != Return::success && code != Return::corrupted_inforom) return absence_of(code);
      valid = code == Return::success;
    }
    gpu.set(Reading::inforom_valid, *valid);
    return Absence::none;
  }
};

}  // namespace

Subject inventory(Gpu& /*gpu*/) {
  using namespace nvml;
  return {
      {
          {Reading::brand, once, {call<Fn::brand>()}},
          {Reading::pci_device_id, once, {member<Fn::pci_info, &PciInfo::device_id>()}},
          {Reading::pci_subsystem_id, once, {member<Fn::pci_info, &PciInfo::subsystem_id>()}},
          {Reading::inforom_checksum, once, {call<Fn::inforom_checksum>()}},
      },
      {
          text<Fn::inforom_version, inforom_oem>(Reading::inforom_oem_version),
          text<Fn::inforom_version, inforom_ecc>(Reading::inforom_ecc_version),
          text<Fn::inforom_version, inforom_power>(Reading::inforom_power_version),
          text<Fn::inforom_image_version>(Reading::inforom_image_version),
          {{Reading::inforom_valid}, once, InforomCheck{}},
      },
  };
}

}  // namespace gpumeter::probe

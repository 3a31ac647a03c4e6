#include "export/native/family.hpp"

namespace gpumeter::native {
namespace {

Family row(std::string_view name, Reading reading, std::string_view help) {
  return reading_family(&Page::units, name, reading, help);
}

void write_info(const Page& page, Exposition& out) {
  auto labelled = page.units.begin();
  for (const UnitSample& unit : page.snapshot.units) {
    Labels more("name", unit.name);
    more.add("serial", unit.serial).add("firmware", unit.firmware).add("psu_state", unit.psu_state);
    out.sample({(labelled++)->labels, more}, 1);
  }
}

}  // namespace

Section unit_section() {
  using enum Reading;
  // clang-format off
  return {"S-class units", "Enclosures that hold GPUs. Each series has `unit_index`.", {
    {"gpu_unit_info", "`name`, `serial`, `firmware`, `psu_state`", "Always 1.", write_info},
    row("gpu_unit_fan_speed_rpm", unit_fan_speed, "Speed of a fan."),
    row("gpu_unit_fan_failed", unit_fan_failed, "1 if a fan has failed."),
    row("gpu_unit_psu_normal", unit_psu_normal, "1 if the power supply calls its state normal."),
    row("gpu_unit_psu_current_amperes", unit_psu_current, "Current from the power supply."),
    row("gpu_unit_psu_voltage_volts", unit_psu_voltage, "Voltage of the power supply."),
    row("gpu_unit_psu_power_watts", unit_psu_power, "Power from the power supply."),
    row("gpu_unit_temperature_celsius", unit_temperature, "Temperature in the enclosure."),
  }};
  // clang-format on
}

}  // namespace gpumeter::native

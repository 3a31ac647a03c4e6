#include "probe/units.hpp"

#include "probe/gpu.hpp"

namespace gpumeter::probe {

std::vector<nvml::Unit> find_units(Caller& driver) {
  std::vector<nvml::Unit> units;
  const unsigned count = std::min(driver.get<Fn::unit_count>().value_or(0), most_gpus);
  for (unsigned index = 0; index < count; ++index) {
    if (const auto unit = driver.get<Fn::unit_by_index>(index)) units.push_back(*unit);
  }
  return units;
}

UnitSample read_unit(Caller& driver, nvml::Unit unit, unsigned index) {
  UnitSample sample{index};
  Readings& readings = sample.readings;
  if (const auto about = driver.get<Fn::unit_info>(unit)) {
    sample.name = text_of(about->name);
    sample.serial = text_of(about->serial);
    sample.firmware = text_of(about->firmware);
  }

  const auto psu = driver.get<Fn::unit_psu>(unit);
  readings.set(Reading::unit_psu_current, value_of(psu, &nvml::PsuInfo::amperes));
  readings.set(Reading::unit_psu_voltage, value_of(psu, &nvml::PsuInfo::volts));
  readings.set(Reading::unit_psu_power, value_of(psu, &nvml::PsuInfo::watts));
  if (psu) {
    sample.psu_state = text_of(psu->state);
    readings.set(Reading::unit_psu_normal, sample.psu_state == "Normal");
  }

  const auto fans = driver.get<Fn::unit_fans>(unit).value_or(nvml::UnitFans{});
  for (unsigned fan = 0; fan < std::min(fans.count, most_fans); ++fan) {
    readings.set({Reading::unit_fan_speed, fan}, number(fans.fans.at(fan).rpm));
    readings.set({Reading::unit_fan_failed, fan}, number(fans.fans.at(fan).failed));
  }
  for (unsigned sensor = 0; sensor < parts::sensors.size(); ++sensor) {
    readings.set({Reading::unit_temperature, sensor}, value_of(driver.get<Fn::unit_temperature>(unit, sensor)));
  }
  return sample;
}

}  // namespace gpumeter::probe

#pragma once

#include <vector>

#include "model/sample.hpp"
#include "probe/caller.hpp"

namespace gpumeter::probe {

/// "580.82.07" is {580, 82}.
struct DriverVersion {
  unsigned branch = 0;
  unsigned release = 0;

  static DriverVersion parse(std::string_view text);
  auto operator<=>(const DriverVersion&) const = default;
};

/// What a subject works on: one attached GPU and the Sample being filled, which keeps its readings between rounds.
struct Gpu {
  struct MigDevice {
    nvml::Device handle;
    unsigned gpu_instance;
  };

  Caller& driver;
  const Plan& plan;
  DriverVersion version;
  nvml::Device handle;
  GpuSample sample{};
  std::vector<MigDevice> mig_devices{};
  unsigned links = 0;

  /// Set by a subject that sees a change of mode, after which unsupported readings may work.
  bool changed = false;

  template <Fn F, class... Inputs>
  auto get(Inputs... inputs) {
    return driver.get<F>(handle, inputs...);
  }

  Value value(Slot slot) const { return sample.readings.get(slot); }
  void set(Slot slot, Value value) { sample.readings.set(slot, value); }
  bool mig_enabled() const { return sample.sliced(); }

  /// Returns why there is no text, if there is none.
  Absence set_text(Reading reading, const Answer<std::string>& text);

  /// Fills `fields`, whose ids and scopes are set, in one call.
  void read_fields(std::span<nvml::FieldValue> fields);
  Value field(unsigned id, unsigned scope = 0);
};

/// A field of a reply as a Value.
Value value_of(const nvml::FieldValue& field);

/// The first number of an answer as a Value.
template <class T>
Value value_of(const Answer<T>& answer) {
  if (!answer) return std::unexpected(absence_of(answer.error()));
  if constexpr (std::is_arithmetic_v<T>) {
    return number(*answer);
  } else {
    return number(std::get<0>(*answer));
  }
}

/// One member of an answer as a Value.
template <class T, class Member>
Value value_of(const Answer<T>& answer, Member T::* member) {
  if (!answer) return std::unexpected(absence_of(answer.error()));
  return number((*answer).*member);
}

}  // namespace gpumeter::probe

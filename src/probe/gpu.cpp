#include "probe/gpu.hpp"

#include "base/text.hpp"

namespace gpumeter::probe {

DriverVersion DriverVersion::parse(std::string_view text) {
  const auto [branch, rest] = cut(text, ".");
  return {parse_number<unsigned>(branch).value_or(0), parse_number<unsigned>(cut(rest, ".").first).value_or(0)};
}

Absence Gpu::set_text(Reading reading, const Answer<std::string>& text) {
  std::erase_if(sample.texts, [&](const TextReading& old) { return old.reading == reading; });
  sample.readings.set_absent(reading, text ? Absence::unsupported : absence_of(text.error()));
  if (text) sample.texts.push_back({reading, *text});
  return text ? Absence::none : absence_of(text.error());
}

void Gpu::read_fields(std::span<nvml::FieldValue> fields) {
  // Some drivers leave an entry untouched instead of failing it, such as ECC counts with ECC off.
  for (auto& entry : fields) entry.status = Return::not_supported;
  const Return code = driver.call<Fn::field_values>(handle, static_cast<int>(fields.size()), fields.data());
  for (auto& entry : fields) {
    if (code != Return::success) entry.status = code;
    driver.note(Fn::field_values, entry.status);
  }
}

Value Gpu::field(unsigned id, unsigned scope) {
  nvml::FieldValue entry{};
  entry.id = id;
  entry.scope = scope;
  read_fields({&entry, 1});
  return value_of(entry);
}

Value value_of(const nvml::FieldValue& field) {
  if (field.status != Return::success) return std::unexpected(absence_of(field.status));
  const auto decoded = nvml::decode(field.value, field.type);
  return decoded ? Value(*decoded) : std::unexpected(Absence::invalid);
}

}  // namespace gpumeter::probe

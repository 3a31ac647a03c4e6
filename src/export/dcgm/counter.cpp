#include "export/dcgm/counters.hpp"

namespace gpumeter::dcgm {
namespace {

Device read_from(const Field& field, const Device& device) {
  return {device.snapshot, device.gpu, field.on_slice == OnSlice::own ? device.slice : nullptr};
}

}  // namespace

Value Counter::number(const Device& device) const {
  const Source& source = field->source;
  if (device.slice != nullptr && field->on_slice == OnSlice::none) return std::unexpected(Absence::unsupported);
  const Device from = read_from(*field, device);
  const Value base = source.number != nullptr ? source.number(from, slot()) : from.read(slot());
  if (!base) return base;
  const double value = source.unit.from_base(*base);
  return source.format == Format::decimal ? value : truncated(value);
}

std::string Counter::text(const Device& device) const {
  if (field->source.text != nullptr) return field->source.text(read_from(*field, device), slot());
  std::string digits;
  if (const Value value = number(device)) append_number(digits, *value, style());
  return digits;
}

NumberStyle Counter::style() const {
  return field->source.format == Format::integer ? NumberStyle::plain : NumberStyle::six_decimals;
}

}  // namespace gpumeter::dcgm

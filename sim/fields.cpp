#include <span>

#include "model/parts.hpp"
#include "sim/call.hpp"

namespace gpumeter::sim {
namespace {

using nvml::ValueType;

ValueType usual_type(unsigned id) {
  using namespace nvml;
  if (id >= fi_shutdown_margin && id <= fi_gpu_max_margin) return ValueType::signed_int;
  const bool narrow = id == fi_ecc_enabled || id == fi_memory_temperature || id == fi_link_count ||
                      id == fi_link_state || id == fi_power_instant || id == fi_power_mean ||
                      id == fi_recovery_action || (id >= fi_remapped_corrected && id <= fi_remap_failed);
  return narrow ? ValueType::unsigned_int : ValueType::unsigned_long_long;
}

double sum_over_links(Call& call, unsigned id) {
  double sum = 0;
  for (unsigned link = 0; link < most_links; ++link) {
    const Answer* answer = call.device().find(Question::of(Question::field, id, link));
    if (answer == nullptr) break;
    sum += answer->cell.number.at(call.now());
  }
  return sum;
}

void answer_field(Call& call, nvml::FieldValue& field, long long timestamp) {
  const bool all_links = field.scope == nvml::all_links;
  const auto answer = call.ask(Question::of(Question::field, field.id, all_links ? 0 : field.scope));
  if (answer && (*answer)->untouched) return;
  field.status = answer ? Return::success : answer.error();
  field.timestamp = timestamp;
  field.latency = 0;
  if (!answer) return;
  field.type = (*answer)->type.value_or(usual_type(field.id));
  field.value = encode(all_links ? sum_over_links(call, field.id) : (*answer)->cell.number.at(call.now()), field.type);
}

}  // namespace

NVML_EXPORT Return nvmlDeviceGetFieldValues(nvml::Device handle, int count, nvml::FieldValue* fields) {
  Call call(Question::of(Fn::field_values), handle);
  if (!call) return call.status();
  if (count <= 0 || fields == nullptr) return Return::invalid_argument;
  const auto timestamp = stored<long long>(wall_now() * 1e6);
  for (auto& field : std::span(fields, static_cast<std::size_t>(count))) answer_field(call, field, timestamp);
  return Return::success;
}

}  // namespace gpumeter::sim

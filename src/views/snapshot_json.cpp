#include "views/snapshot_json.hpp"

#include <unordered_map>

#include "base/text.hpp"
#include "nvml/functions.hpp"

namespace gpumeter::views {
namespace {

using net::Json;

/// The value up to `last` that has this name.
template <class Enum>
Enum named(Json json, Enum last, Enum otherwise) {
  const std::string text = json.text();
  for (unsigned value = 0; value <= static_cast<unsigned>(last); ++value) {
    if (name_of(static_cast<Enum>(value)) == text) return static_cast<Enum>(value);
  }
  return otherwise;
}

std::optional<double> amount(Json json, double most = 1e18) {
  const auto number = json.number();
  return number >= 0.0 && number <= most ? number : std::nullopt;
}

std::optional<unsigned> whole(Json json) {
  const auto number = amount(json, UINT32_MAX);
  return number ? std::optional(static_cast<unsigned>(*number)) : std::nullopt;
}

template <class Read>
auto list_of(Json json, Read read, bool only_objects = true) {
  std::vector<decltype(read(json))> list;
  for (const Json item : json.items()) {
    if (!only_objects || item.is_object()) list.push_back(read(item));
  }
  return list;
}

std::optional<Reading> reading_named(std::string_view name) {
  static const auto known = [] {
    std::unordered_map<std::string, Reading> readings;
    for (std::size_t i = 0; i < reading_count; ++i)
      readings[info(static_cast<Reading>(i)).name()] = static_cast<Reading>(i);
    return readings;
  }();
  const auto found = known.find(std::string(name));
  return found == known.end() ? std::nullopt : std::optional(found->second);
}

void read_parts(Json json, Reading reading, std::span<const Axis> axes, unsigned part, Readings& readings) {
  if (axes.empty()) {
    if (const auto value = json.number()) readings.set({reading, part}, *value);
    return;
  }
  const Axis& axis = axes.front();
  for (const auto& [key, inner] : json.members()) {
    const auto position = axis.names.empty()
                              ? parse_number<unsigned>(key).value_or(axis.size)
                              : static_cast<unsigned>(std::ranges::find(axis.names, key) - axis.names.begin());
    if (position < axis.size) read_parts(inner, reading, axes.subspan(1), (part * axis.size) + position, readings);
  }
}

Readings read_readings(Json holder) {
  Readings readings;
  for (const auto& [name, value] : holder["readings"].members()) {
    if (const auto reading = reading_named(name)) read_parts(value, *reading, info(*reading).axes, 0, readings);
  }
  for (const auto& [name, reason] : holder["absent"].members()) {
    const auto reading = reading_named(name);
    const Absence absence = named(reason, Absence::crashed, Absence::failed);
    if (!reading || absence == Absence::none) continue;
    // The reason does not say which part it is for.
    unsigned part = 0;
    while (part < info(*reading).part_count() && readings.get({*reading, part})) ++part;
    if (part < info(*reading).part_count()) readings.set({*reading, part}, std::unexpected(absence));
  }
  return readings;
}

OwnerPtr read_owner(Json json) {
  OwnerDetails details{json["image"].text(), json["account"].text(), json["pod_uid"].text(), json["owner_kind"].text(),
                       json["owner_name"].text()};
  for (const auto& [key, value] : json["labels"].members()) details.labels.emplace_back(key, value.text());
  return make_owner(
      {named(json["kind"], OwnerKind::pending, OwnerKind::other), json["namespace"].text(), json["pod"].text(),
       json["container"].text(), json["slurm_job"].text(), json["user"].text(), json["unit"].text()},
      std::move(details));
}

Process read_process(Json json) {
  const auto listed = [&](const char* key, unsigned bit) { return json[key].is_true() ? bit : 0; };
  const auto share = [&](const char* key) { return amount(json[key], 1).value_or(0); };
  ProcessSample use{
      whole(json["pid"]).value_or(0),
      static_cast<std::uint8_t>(listed("compute", ProcessSample::compute) |
                                listed("graphics", ProcessSample::graphics) | listed("mps", ProcessSample::mps)),
      whole(json["gpu_instance"]), amount(json["memory_bytes"])};
  if (json["utilization_ratio"]) {
    use.shares = {share("utilization_ratio"), share("memory_bandwidth_ratio"), share("encoder_utilization_ratio"),
                  share("decoder_utilization_ratio")};
  }
  return {use,
          read_owner(json["owner"]),
          {},
          json["command"].text(),
          json["user"].text(),
          amount(json["cpu_cores"], 1e5),
          amount(json["resident_bytes"])};
}

Workload read_workload(Json json) {
  return {read_owner(json["owner"]),
          whole(json["gpu_instance"]),
          amount(json["start_timestamp_seconds"]).value_or(0),
          amount(json["held_seconds"]).value_or(0),
          amount(json["busy_seconds"]),
          amount(json["energy_joules"]),
          {amount(json["memory_bytes"]), amount(json["utilization_ratio"], 1),
           json["allocated"] ? std::optional(json["allocated"].is_true()) : std::nullopt,
           amount(json["idle_seconds"], 1e10)}};
}

Slice read_slice(Json json) {
  return {whole(json["gpu_instance"]).value_or(0), json["profile"].text(),
          list_of(
              json["uuids"], [](Json uuid) { return uuid.text(); }, false),
          amount(json["size_ratio"], 1), read_readings(json)};
}

Problem read_problem(Json json) {
  return {json["reason"].text(), named(json["action"], Action::replace, Action::none), json["text"].text()};
}

WorkloadXid read_workload_xid(Json json) {
  return {whole(json["xid"]).value_or(0),  read_owner(json["owner"]),
          whole(json["gpu_instance"]),     whole(json["pid"]).value_or(0),
          json["command"].text(),          amount(json["last_timestamp_seconds"], 1e11).value_or(0),
          whole(json["count"]).value_or(0)};
}

Gpu read_gpu(Json json) {
  Gpu gpu{.identity = {whole(json["index"]).value_or(0), json["uuid"].text(), json["name"].text(), whole(json["minor"]),
                       json["pci_bus_id"].text(), json["serial"].text(), json["vbios"].text(),
                       json["architecture"].text(), json["compute_capability"].text(), json["virtualization"].text()},
          .state = named(json["state"], GpuState::no_driver, GpuState::failed),
          .failed_call = json["failed_call"].text(),
          .sample_age = amount(json["sample_age_seconds"], 1e10),
          .workloads = list_of(json["workloads"], read_workload),
          .health = {named(json["health"]["status"], HealthStatus::unknown, HealthStatus::unknown),
                     list_of(json["health"]["problems"], read_problem)},
          .workload_xids = list_of(json["workload_xids"], read_workload_xid),
          .failed_answer = json["failed_answer"].text(),
          .readings = read_readings(json),
          .slices = list_of(json["slices"], read_slice),
          .processes = list_of(json["processes"], read_process)};
  for (const Json xid : json["xids"].items()) {
    gpu.xids[whole(xid["xid"]).value_or(0)] = {whole(xid["count"]).value_or(0),
                                               amount(xid["last_timestamp_seconds"], 1e11), false,
                                               xid["action"].text() == "reset"};
  }
  return gpu;
}

UnitSample read_unit(Json json) {
  return {whole(json["index"]).value_or(0), json["name"].text(),      json["serial"].text(),
          json["firmware"].text(),          json["psu_state"].text(), read_readings(json)};
}

DriverStatus read_driver(Json json, bool simulated) {
  const std::string cuda = json["cuda_version"].text();
  const auto [major, minor] = cut(cuda, ".");
  return {.state = named(json["state"], DriverState::failed, DriverState::failed),
          .detail = json["detail"].text(),
          .simulated = simulated,
          .version = json["version"].text(),
          .nvml_version = json["nvml_version"].text(),
          .cuda_number = (parse_number<std::uint16_t>(major).value_or(0) * 1000U) +
                         (parse_number<std::uint8_t>(minor).value_or(0) * 10U),
          .gpu_count = whole(json["gpu_count"]).value_or(0)};
}

std::vector<CallCost> read_costs(Json calls) {
  std::vector<CallCost> costs;
  for (std::size_t i = 0; i < nvml::function_count; ++i) {
    const char* symbol = nvml::symbol_of(static_cast<nvml::Fn>(i));
    if (const Json cost = calls[symbol])
      costs.push_back(
          {symbol, static_cast<std::uint64_t>(amount(cost["count"]).value_or(0)), amount(cost["seconds"]).value_or(0)});
  }
  return costs;
}

}  // namespace

std::optional<Snapshot> read_snapshot(Json json) {
  if (!json["gpumeter_version"] || !json["driver"]) return std::nullopt;
  const Json load = json["host_load"];
  Snapshot snapshot;
  snapshot.taken_at = amount(json["timestamp_seconds"], 1e11).value_or(0);
  snapshot.interval = amount(json["interval_seconds"], 1e6).value_or(0);
  snapshot.host = json["host"].text();
  snapshot.driver = read_driver(json["driver"], json["simulated"].is_true());
  snapshot.gpus = list_of(json["gpus"], read_gpu);
  snapshot.units = list_of(json["units"], read_unit);
  snapshot.host_load = {list_of(
                            load["cores"], [](Json core) { return amount(core, 1); }, false),
                        amount(load["memory_total_bytes"]), amount(load["memory_available_bytes"])};
  snapshot.kernel_log_problem = json["kernel_log_problem"].text();
  snapshot.call_costs = read_costs(json["driver"]["calls"]);
  snapshot.attribution.sources = list_of(
      json["sources"], [](Json source) { return SourceStatus{source["name"].text(), source["problem"].text()}; });
  return snapshot;
}

}  // namespace gpumeter::views

#include "export/json.hpp"

#include <algorithm>
#include <cmath>

#include "base/version.hpp"
#include "health/xids.hpp"

namespace gpumeter {
namespace {

using Entries = std::span<const Readings::Entry>;

/// A reading with parts is an object with a level for each axis.
void write_parts(JsonWriter& json, Entries entries, std::span<const Axis> axes, unsigned parts) {
  if (axes.empty()) return json.number(entries.front().value);
  const Axis& axis = axes.front();
  const unsigned inner = parts / axis.size;
  const auto position_of = [&](const Readings::Entry& entry) { return entry.slot.part % parts / inner; };
  json.object([&] {
    while (!entries.empty()) {
      const unsigned position = position_of(entries.front());
      const Entries same = std::ranges::equal_range(entries, position, {}, position_of);
      if (std::ranges::any_of(same, &Readings::Entry::present)) {
        write_parts(json[axis.names.empty() ? std::to_string(position) : std::string(axis.names[position])], same,
                    axes.subspan(1), inner);
      }
      entries = entries.subspan(same.size());
    }
  });
}

template <class Visit>
void for_each_reading(const Readings& readings, Visit visit) {
  for (Entries rest = readings.entries(); !rest.empty();) {
    const Entries parts = readings.parts(rest.front().slot.reading);
    visit(info(rest.front().slot.reading), parts);
    rest = rest.subspan(parts.size());
  }
}

void write_readings(JsonWriter& json, const Readings& readings) {
  json["readings"].object([&] {
    for_each_reading(readings, [&](const ReadingInfo& about, Entries parts) {
      if (std::ranges::any_of(parts, &Readings::Entry::present))
        write_parts(json[about.name()], parts, about.axes, about.part_count());
    });
  });
  json["absent"].object([&] {
    for_each_reading(readings, [&](const ReadingInfo& about, Entries parts) {
      const auto missing = std::ranges::find_if_not(parts, &Readings::Entry::present);
      if (missing != parts.end()) json[about.name()].text(name_of(missing->absence));
    });
  });
}

void write_identity(JsonWriter& json, const Identity& identity) {
  json["index"].number(identity.index);
  json["uuid"].text_or_null(identity.uuid);
  json["name"].text_or_null(identity.name);
  json["minor"].number(identity.minor);
  json["pci_bus_id"].text_or_null(identity.pci_bus_id);
  json["serial"].text_or_null(identity.serial);
  json["vbios"].text_or_null(identity.vbios);
  json["architecture"].text_or_null(identity.architecture);
  json["compute_capability"].text_or_null(identity.compute_capability);
  json["virtualization"].text_or_null(identity.virtualization);
}

void write_slice(JsonWriter& json, const Slice& slice) {
  json.object([&] {
    json["gpu_instance"].number(slice.gpu_instance);
    json["profile"].text_or_null(slice.profile);
    json["uuids"].array(slice.uuids, [&](const std::string& uuid) { json.text(uuid); });
    json["size_ratio"].number(slice.weight);
    write_readings(json, slice.readings);
  });
}

void write_owner(JsonWriter& json, const Owner& owner) {
  const OwnerName& name = owner.name;
  const OwnerDetails& details = owner.details;
  json["owner"].object([&] {
    json["kind"].text(name_of(name.kind));
    if (name.kind == OwnerKind::pending) return;
    const std::array<std::pair<std::string_view, std::string_view>, 11> texts{
        {{"namespace", name.pod_namespace},
         {"pod", name.pod},
         {"container", name.container},
         {"slurm_job", name.slurm_job},
         {"unit", name.unit},
         {"user", name.user},
         {"image", details.image},
         {"account", details.account},
         {"pod_uid", details.pod_uid},
         {"owner_kind", details.controller_kind},
         {"owner_name", details.controller_name}}};
    for (const auto& [key, text] : texts) {
      if (!text.empty()) json[key].text(text);
    }
    if (details.labels.empty()) return;
    json["labels"].object([&] {
      for (const auto& [key, value] : details.labels) json[key].text(value);
    });
  });
}

void write_process(JsonWriter& json, const Process& process) {
  const ProcessSample& use = process.use;
  const auto share = [&](double Shares::* engine) {
    return use.shares ? std::optional((*use.shares).*engine) : std::nullopt;
  };
  json.object([&] {
    json["pid"].number(use.pid != 0 ? std::optional(use.pid) : std::nullopt);
    json["resolved"].boolean(process.resolved());
    json["command"].text_or_null(process.command);
    json["user"].text_or_null(process.user);
    json["compute"].boolean((use.lists & ProcessSample::compute) != 0);
    json["graphics"].boolean((use.lists & ProcessSample::graphics) != 0);
    json["mps"].boolean((use.lists & ProcessSample::mps) != 0);
    json["gpu_instance"].number(use.gpu_instance);
    json["memory_bytes"].number(use.memory);
    json["utilization_ratio"].number(share(&Shares::sm));
    json["memory_bandwidth_ratio"].number(share(&Shares::memory_bandwidth));
    json["encoder_utilization_ratio"].number(share(&Shares::encoder));
    json["decoder_utilization_ratio"].number(share(&Shares::decoder));
    json["cpu_cores"].number(process.cpu);
    json["resident_bytes"].number(process.resident_bytes);
    write_owner(json, *process.owner);
  });
}

void write_workload(JsonWriter& json, const Workload& workload) {
  json.object([&] {
    write_owner(json, *workload.owner);
    json["gpu_instance"].number(workload.gpu_instance);
    workload.now.allocated ? json["allocated"].boolean(*workload.now.allocated) : json["allocated"].null();
    json["memory_bytes"].number(workload.now.memory);
    json["utilization_ratio"].number(workload.now.utilization);
    json["idle_seconds"].number(workload.now.idle);
    json["start_timestamp_seconds"].number(workload.started_at);
    json["held_seconds"].number(workload.held);
    json["busy_seconds"].number(workload.busy);
    json["energy_joules"].number(workload.joules);
  });
}

void write_workload_xid(JsonWriter& json, const WorkloadXid& xid) {
  json.object([&] {
    json["xid"].number(xid.code);
    json["count"].number(static_cast<double>(xid.count));
    json["last_timestamp_seconds"].number(xid.last_seen);
    json["pid"].number(xid.pid);
    json["command"].text_or_null(xid.command);
    json["gpu_instance"].number(xid.gpu_instance);
    write_owner(json, *xid.owner);
  });
}

void write_xid(JsonWriter& json, unsigned code, const XidCount& xid) {
  const health::XidMeaning meaning = health::meaning_of(code, xid.fatal);
  json.object([&] {
    json["xid"].number(code);
    json["count"].number(static_cast<double>(xid.count));
    json["last_timestamp_seconds"].number(xid.last_seen);
    json["meaning"].text(meaning.text);
    json["blame"].text(meaning.blame);
    json["action"].text(name_of(meaning.action));
  });
}

void write_host_load(JsonWriter& json, const HostLoad& load) {
  json["host_load"].object([&] {
    json["cores"].array(load.cores, [&](const auto& core) { json.number(core); });
    json["memory_total_bytes"].number(load.memory_total);
    json["memory_available_bytes"].number(load.memory_available);
  });
}

void write_gpu(JsonWriter& json, const Gpu& gpu) {
  json.object([&] {
    write_identity(json, gpu.identity);
    json["up"].boolean(gpu.up());
    json["state"].text(name_of(gpu.state));
    json["failed_call"].text_or_null(gpu.failed_call);
    json["failed_answer"].text_or_null(gpu.failed_answer);
    json["sample_age_seconds"].number(gpu.sample_age);
    write_json(gpu.health, json["health"]);
    write_readings(json, gpu.readings);
    json["slices"].array(gpu.slices, [&](const Slice& slice) { write_slice(json, slice); });
    json["processes"].array(gpu.processes, [&](const Process& process) { write_process(json, process); });
    json["workloads"].array(gpu.workloads, [&](const Workload& workload) { write_workload(json, workload); });
    json["xids"].array(gpu.xids, [&](const auto& entry) { write_xid(json, entry.first, entry.second); });
    json["workload_xids"].array(gpu.workload_xids, [&](const WorkloadXid& xid) { write_workload_xid(json, xid); });
  });
}

void write_unit(JsonWriter& json, const UnitSample& unit) {
  json.object([&] {
    json["index"].number(unit.index);
    json["name"].text_or_null(unit.name);
    json["serial"].text_or_null(unit.serial);
    json["firmware"].text_or_null(unit.firmware);
    json["psu_state"].text_or_null(unit.psu_state);
    write_readings(json, unit.readings);
  });
}

void write_driver(JsonWriter& json, const Snapshot& snapshot) {
  const DriverStatus& driver = snapshot.driver;
  json["state"].text(name_of(driver.state));
  json["detail"].text_or_null(driver.detail);
  json["version"].text_or_null(driver.version);
  json["nvml_version"].text_or_null(driver.nvml_version);
  json["gpu_count"].number(driver.gpu_count);
  json["cuda_version"].text_or_null(driver.cuda_version());
  json["calls"].object([&] {
    for (const CallCost& cost : snapshot.call_costs) {
      json[cost.call].object([&] {
        json["count"].number(static_cast<double>(cost.calls));
        json["seconds"].number(cost.time);
      });
    }
  });
}

}  // namespace

void write_json(const Verdict& verdict, JsonWriter& json) {
  json.object([&] {
    json["status"].text(name_of(verdict.status));
    json["problems"].array(verdict.problems, [&](const Problem& problem) {
      json.object([&] {
        json["reason"].text(problem.reason);
        json["action"].text(name_of(problem.action));
        json["text"].text(problem.text);
      });
    });
  });
}

void write_json(const Snapshot& snapshot, JsonWriter& json) {
  json.object([&] {
    json["gpumeter_version"].text(version);
    json["host"].text(snapshot.host);
    json["timestamp_seconds"].number(snapshot.taken_at);
    json["interval_seconds"].number(snapshot.interval);
    json["simulated"].boolean(snapshot.driver.simulated);
    json["driver"].object([&] { write_driver(json, snapshot); });
    write_host_load(json, snapshot.host_load);
    json["gpus"].array(snapshot.gpus, [&](const Gpu& gpu) { write_gpu(json, gpu); });
    json["sources"].array(snapshot.attribution.sources, [&](const SourceStatus& source) {
      json.object([&] {
        json["name"].text(source.name);
        json["problem"].text_or_null(source.problem);
      });
    });
    json["kernel_log_problem"].text_or_null(snapshot.kernel_log_problem);
    json["units"].array(snapshot.units, [&](const UnitSample& unit) { write_unit(json, unit); });
  });
}

void write_json(const History& history, JsonWriter& json) {
  const auto write_track = [&](const History::Track& track) {
    json["index"].number(track.index);
    json["uuid"].text_or_null(track.uuid);
    json["timestamp_seconds"].array(track.points, [&](const History::Point& point) { json.number(point.time); });
    for (std::size_t i = 0; i < History::series.size(); ++i) {
      json[History::series.at(i)].array(track.points, [&](const History::Point& point) {
        std::isnan(point.values.at(i)) ? json.null() : json.number(std::round(point.values.at(i) * 1e3) / 1e3);
      });
    }
  };
  json.object([&] {
    json["window_seconds"].number(History::window);
    json["gpus"].array(history.tracks(),
                       [&](const History::Track& track) { json.object([&] { write_track(track); }); });
  });
}

}  // namespace gpumeter

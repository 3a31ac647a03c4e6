#include "probe/record/record.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <deque>

#include "probe/record/interview.hpp"
#include "probe/schedule.hpp"
#include "probe/subjects/gpm.hpp"
#include "probe/units.hpp"

namespace gpumeter::probe {
namespace {

constexpr unsigned format_version = 1;

/// Replaces what would identify a machine or its owner. Names of users, hosts and programs are never asked for.
class Masks {
 public:
  void apply(Tracks& tracks) {
    mask(tracks, "UUID", [&](Tape& tape) {
      tape.text = fmt::format("{}-00000000-0000-0000-0000-{:012}", tape.text.value_or("").substr(0, 3), ++count_);
    });
    mask(tracks, "Serial", [&](Tape& tape) { tape.text = fmt::format("{:013}", ++count_); });
    for (const char* fabric : {"GpuFabricInfo", "GpuFabricInfoV"}) {
      mask(tracks, fabric, [](Tape& tape) { tape.item(0).text = ""; });
    }
    mask(tracks, "UnitGetUnitInfo",
         [&](Tape& tape) { tape.item(1).text = tape.item(2).text = std::to_string(++count_); });
    mask(tracks, "GridLicensableFeatures_v4", [](Tape& tape) {
      for (Tape& feature : tape.item(2).items) feature.item(2).text = "";
    });
  }

 private:
  static void mask(Tracks& tracks, const char* question, const std::function<void(Tape&)>& change) {
    const auto track = tracks.find(question);
    if (track != tracks.end() && track->second.code == Return::success) change(track->second.tape);
  }

  unsigned count_ = 0;
};

struct ProcessTapes {
  unsigned lists = 0;
  Tape memory, sm, memory_bandwidth, encoder, decoder;
};

/// The recording of a GPU or a MIG device.
struct DeviceTapes {
  Interview interview;
  std::map<unsigned, ProcessTapes> processes{};
  std::size_t rounds = 0;

  /// Processes and GPM have protocols, so they are taken from an ordinary Sample. A replay has each process
  /// throughout, without load in the rounds that did not see it.
  void add_round(const Readings& readings, const std::vector<ProcessSample>& seen, std::optional<unsigned> instance) {
    ++rounds;
    for (const GpmMetric& metric : gpm_metrics()) {
      if (const Value value = readings.get(metric.slot)) {
        interview.tracks[fmt::format("gpm {}", metric.id)].tape.append(metric.scale.from_base(*value));
      }
    }
    for (const ProcessSample& process : seen) {
      if (process.gpu_instance != instance) continue;
      ProcessTapes& tapes = processes[process.pid];
      tapes.lists |= process.lists;
      tapes.memory.append(process.memory.value_or(process.lists != 0 ? 18446744073709551615.0 : 0));
      const auto put = [&](Tape& tape, double share) {
        tape.numbers.resize(rounds - 1);
        tape.append(std::round(share * 100));
      };
      const Shares shares = process.shares.value_or(Shares{});
      put(tapes.sm, shares.sm);
      put(tapes.memory_bandwidth, shares.memory_bandwidth);
      put(tapes.encoder, shares.encoder);
      put(tapes.decoder, shares.decoder);
    }
  }

  void emit_keys(YAML::Emitter& out, Masks& masks, Seconds round) {
    masks.apply(interview.tracks);
    emit(out << "answers", interview.tracks, round);
    out << "processes" << YAML::BeginSeq;
    for (auto& [pid, tapes] : processes) {
      out << YAML::BeginMap << "pid" << pid << "lists" << YAML::Flow << YAML::BeginSeq;
      if ((tapes.lists & ProcessSample::compute) != 0) out << "compute";
      if ((tapes.lists & ProcessSample::graphics) != 0) out << "graphics";
      if ((tapes.lists & ProcessSample::mps) != 0) out << "mps";
      emit(out << YAML::EndSeq << "memory", tapes.memory, round);
      for (auto [name, tape] : {std::pair{"sm", &tapes.sm},
                                {"memory_bandwidth", &tapes.memory_bandwidth},
                                {"encoder", &tapes.encoder},
                                {"decoder", &tapes.decoder}}) {
        tape->numbers.resize(rounds);
        emit(out << name, *tape, round);
      }
      out << YAML::EndMap;
    }
    out << YAML::EndSeq;
  }
};

class GpuRecorder {
 public:
  GpuRecorder(Session& session, Caller& driver, nvml::Device handle, unsigned index, Interview::Latencies& latencies)
      : gpu_{driver, session.plan, session.version, handle, {index}},
        schedule_(gpu_, session.plan.wanted),
        latencies_(latencies),
        whole_{{driver, latencies}} {}

  void take_round() {
    schedule_.run(steady_now(), gpu_.plan.pace(false));
    const GpuSample& sample = gpu_.sample;
    whole_.interview.ask_gpu(gpu_);
    whole_.add_round(sample.readings, sample.processes, std::nullopt);
    for (const auto& device : gpu_.mig_devices) {
      const unsigned compute_instance = gpu_.driver.get<Fn::compute_instance>(device.handle).value_or(0);
      const auto key = std::pair(device.gpu_instance, compute_instance);
      DeviceTapes& tapes = slices_.try_emplace(key, DeviceTapes{{gpu_.driver, latencies_}}).first->second;
      tapes.interview.ask_slice(device.handle);
      const Slice& slice = *std::ranges::find(sample.slices, device.gpu_instance, &Slice::gpu_instance);
      const auto first = std::ranges::find(gpu_.mig_devices, device.gpu_instance, &Gpu::MigDevice::gpu_instance);
      tapes.add_round(slice.readings, &*first == &device ? sample.processes : std::vector<ProcessSample>{},
                      device.gpu_instance);
    }
  }

  void emit_keys(YAML::Emitter& out, Masks& masks, Seconds round) {
    note_refusal(Reading::process_shares, {"ProcessUtilization"});
    note_refusal(Reading::process_count,
                 {"ComputeRunningProcesses", "ComputeRunningProcesses_v2", "ComputeRunningProcesses_v3"});
    note_answers_without_queries();
    whole_.emit_keys(out, masks, round);
    if (!gpu_.mig_enabled()) return;
    out << "slices" << YAML::BeginSeq;
    for (auto& [key, tapes] : slices_) {
      out << YAML::BeginMap << "instance" << key.first << "compute_instance" << key.second;
      tapes.emit_keys(out, masks, round);
      out << YAML::EndMap;
    }
    out << YAML::EndSeq;
  }

 private:
  /// The simulator lists processes unless it is told that the driver refuses to.
  void note_refusal(Reading reading, std::initializer_list<const char*> questions) {
    const Value value = gpu_.value(reading);
    if (value) return;
    for (const char* question : questions) {
      whole_.interview.tracks[question] = {
          .code = value.error() == Absence::denied ? Return::no_permission : Return::not_supported,
          .explicit_refusal = true};
    }
  }

  void note_answers_without_queries() {
    Tracks& tracks = whole_.interview.tracks;
    for (const Readings::Entry& peer : gpu_.sample.readings.parts(Reading::peer_status)) {
      if (peer.present()) tracks[fmt::format("P2PStatus {}", peer.slot.part)].tape.append(peer.value);
    }
    const Value valid = gpu_.value(Reading::inforom_valid);
    if (valid == 1.0) tracks["DeviceValidateInforom"].tape.append(0.0);
    if (valid == 0.0) tracks["DeviceValidateInforom"].code = Return::corrupted_inforom;
  }

  Gpu gpu_;
  Schedule schedule_;
  Interview::Latencies& latencies_;
  DeviceTapes whole_;
  std::map<std::pair<unsigned, unsigned>, DeviceTapes> slices_;
};

class Recorder {
 public:
  Recorder(Session& session, Caller& driver, unsigned gpu_count)
      : session_(session), system_(driver, latencies_), unit_handles_(find_units(driver)) {
    for (unsigned index = 0; index < gpu_count; ++index) {
      const auto handle = driver.get<Fn::device_by_index>(index);
      if (handle) gpus_.emplace_back(session, driver, *handle, index, latencies_);
      attach_codes_.push_back(handle ? Return::success : handle.error());
    }
    for (std::size_t i = 0; i < unit_handles_.size(); ++i) units_.emplace_back(driver, latencies_);
  }

  void take_round() {
    system_.ask_driver();
    for (GpuRecorder& gpu : gpus_) gpu.take_round();
    for (std::size_t i = 0; i < units_.size(); ++i) units_[i].ask_unit(unit_handles_[i]);
  }

  std::string scenario(Seconds round) {
    YAML::Emitter out;
    out << YAML::BeginMap << "version" << format_version << "description"
        << (session_.library.simulated() ? "Recorded from the simulator." : "Recorded from a real driver.");
    emit(out << "driver" << YAML::BeginMap << "answers", system_.tracks, round);
    out << "missing" << missing_functions(session_.library) << YAML::EndMap;
    emit_gpus(out, round);
    out << "units" << YAML::BeginSeq;
    for (Interview& unit : units_) {
      masks_.apply(unit.tracks);
      emit(out << YAML::BeginMap << "answers", unit.tracks, round);
      out << YAML::EndMap;
    }
    out << YAML::EndSeq;
    emit_latencies(out);
    out << YAML::EndMap << YAML::Newline;
    return out.c_str();
  }

 private:
  void emit_gpus(YAML::Emitter& out, Seconds round) {
    out << "gpus" << YAML::BeginSeq;
    auto gpu = gpus_.begin();
    for (const Return code : attach_codes_) {
      out << YAML::BeginMap;
      if (code == Return::success) (gpu++)->emit_keys(out, masks_, round);
      out << YAML::EndMap;
    }
    out << YAML::EndSeq << "faults" << YAML::BeginSeq;
    for (std::size_t index = 0; index < attach_codes_.size(); ++index) {
      if (attach_codes_[index] == Return::success) continue;
      out << YAML::BeginMap << "gpu" << index << "error" << std::string(nvml::name_of(attach_codes_[index]))
          << YAML::EndMap;
    }
    out << YAML::EndSeq;
  }

  /// The board has timed the calls that the interviews did not. Fields were asked one by one, and are timed so.
  void emit_latencies(YAML::Emitter& out) {
    for (std::size_t i = 0; i < nvml::function_count; ++i) {
      const auto function = static_cast<Fn>(i);
      const Board::Cost& cost = session_.board.costs.at(i);
      if (cost.calls == 0 || function == Fn::field_values) continue;
      latencies_.try_emplace(std::string(nvml::short_name_of(function)), static_cast<double>(cost.nanoseconds) / 1e9,
                             cost.calls);
    }
    out << "latency" << YAML::BeginMap;
    for (const auto& [question, total] : latencies_)
      out << question << fmt::format("{:.6f}", total.first / total.second);
    out << YAML::EndMap;
  }

  Session& session_;
  Interview::Latencies latencies_;
  Interview system_;
  std::vector<nvml::Unit> unit_handles_;
  std::deque<Interview> units_;
  std::deque<GpuRecorder> gpus_;
  std::vector<Return> attach_codes_;
  Masks masks_;
};

}  // namespace

std::string record(Session& session, Caller& driver, unsigned gpu_count) {
  Recorder recorder(session, driver, gpu_count);
  const Seconds first_round = steady_now();
  Seconds last_round = first_round;
  unsigned gaps = 0;
  recorder.take_round();
  while ((gaps == 0 || steady_now() - first_round < session.plan.record_for) &&
         session.ending.sleep_until(last_round + session.plan.interval)) {
    last_round = steady_now();
    ++gaps;
    recorder.take_round();
  }
  return recorder.scenario(gaps > 0 ? (last_round - first_round) / gaps : session.plan.interval);
}

}  // namespace gpumeter::probe

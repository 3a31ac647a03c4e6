#include "sim/scenario.hpp"

#include <fmt/format.h>
#include <yaml-cpp/depthguard.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "model/parts.hpp"
#include "sim/syntax.hpp"

namespace gpumeter::sim {
namespace {

constexpr unsigned format_version = 1;
constexpr std::size_t largest_file = 16 * mebibyte;

const BuiltIn* find_in(std::span<const BuiltIn> files, std::string_view name) {
  const auto found = std::ranges::find(files, lower_case(name), &BuiltIn::name);
  return found == files.end() ? nullptr : &*found;
}

std::string names_in(std::span<const BuiltIn> files) {
  std::vector<std::string_view> names;
  std::ranges::transform(files, std::back_inserter(names), &BuiltIn::name);
  return fmt::format("{}", fmt::join(names, ", "));
}

YAML::Node load_built_in(std::span<const BuiltIn> files, const YAML::Node& name) {
  const BuiltIn* file = find_in(files, name.Scalar());
  if (file == nullptr) reject(name, fmt::format("`{}` is not one of {}", name.Scalar(), names_in(files)));
  return YAML::Load(std::string(file->text));
}

/// The same in every process, and to the second.
Seconds boot_time() {
  return parse_number<Seconds>(value_of_line(read_file("/proc/stat").value_or(""), "btime")).value_or(0);
}

/// FNV-1a: made-up UUIDs must be the same with every compiler.
std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return hash;
}

std::string made_up_uuid(std::string_view prefix, const std::string& seed) {
  const auto digits = fmt::format("{:016x}{:016x}", stable_hash(seed + "high half"), stable_hash(seed + "low half"));
  return fmt::format("{}-{}-{}-{}-{}-{}", prefix, digits.substr(0, 8), digits.substr(8, 4), digits.substr(12, 4),
                     digits.substr(16, 4), digits.substr(20));
}

Cell number_cell(double value) { return {.number = {value}}; }
Cell text_cell(std::string text) { return {.text = std::move(text)}; }
Cell list_cell(std::vector<Cell> items) { return {.items = std::move(items)}; }

void answer_unless_given(Device& device, Fn function, Cell cell) {
  const auto question = Question::of(function);
  if (device.find(question) == nullptr)
    device.own[question.key()] = std::make_shared<Answer>(Answer{.cell = std::move(cell)});
}

void give_handle(Device& device, HandleKind kind, const std::string& seed) {
  const Answer* uuid = device.find(Question::of(Fn::uuid));
  const bool named = uuid != nullptr && uuid->code == Return::success;
  device.handle = (stable_hash(named ? uuid->cell.text : seed) << 2U) | static_cast<unsigned>(kind);
}

Process parse_process(const YAML::Node& node) {
  expect_keys(node, {"pid", "lists", "memory", "sm", "memory_bandwidth", "encoder", "decoder"});
  if (!node["pid"]) reject(node, "a process needs a `pid`");
  Process process{.pid = node["pid"].as<unsigned>(),
                  .compute = !node["lists"],
                  .memory = parse_signal(node["memory"]),
                  .sm = parse_signal(node["sm"]),
                  .memory_bandwidth = parse_signal(node["memory_bandwidth"]),
                  .encoder = parse_signal(node["encoder"]),
                  .decoder = parse_signal(node["decoder"])};
  for (const YAML::Node& list : items(node, "lists")) {
    const std::string& name = list.Scalar();
    if (name != "compute" && name != "graphics" && name != "mps") reject(list, "a list is compute, graphics or mps");
    process.compute = process.compute || name == "compute";
    process.graphics = process.graphics || name == "graphics";
    process.mps = process.mps || name == "mps";
  }
  return process;
}

class Parser {
 public:
  std::unique_ptr<World> parse(const YAML::Node& file, HostFolder& host) {
    const YAML::Node root = with_base(file);
    parse_driver(root["driver"]);
    for (const YAML::Node& node : items(root, "faults")) parse_fault(node);
    if (root["latency"]) parse_latencies(root["latency"]);
    parse_gpus(items(root, "gpus"));
    for (const YAML::Node& node : items(root, "units")) {
      expect_keys(node, {"answers"});
      Device& unit = world_->units.emplace_back(parse_device(node, most_gpus));
      give_handle(unit, HandleKind::unit, std::to_string(world_->units.size()));
    }
    for (const YAML::Node& node : items(root, "events")) parse_event(node);
    host.hold(root["host"] ? parse_host(root["host"], *world_) : HostFiles{});
    for (const auto* devices : {&world_->gpus, &world_->units}) {
      for (const Device& device : *devices) {
        world_->by_handle[device.handle] = &device;
        for (const Device& slice : device.slices) world_->by_handle[slice.handle] = &slice;
      }
    }
    return std::move(world_);
  }

 private:
  /// A file that `extends` a built-in scenario replaces its top-level keys, and those of `driver` one by one.
  static YAML::Node with_base(const YAML::Node& file) {
    expect_keys(
        file, {"version", "description", "extends", "driver", "gpus", "units", "faults", "events", "latency", "host"});
    if (!file["version"]) reject(file, fmt::format("a scenario starts with `version: {}`", format_version));
    if (file["version"].as<unsigned>() != format_version) {
      reject(file["version"], fmt::format("this gpumeter reads scenarios of version {}", format_version));
    }
    if (!file["extends"]) return file;
    YAML::Node root = with_base(load_built_in(built_in_scenarios(), file["extends"]));
    for (const auto& entry : file) {
      if (entry.first.Scalar() == "driver" && entry.second.IsMap()) {
        for (const auto& setting : entry.second) root["driver"][setting.first.Scalar()] = setting.second;
      } else {
        root[entry.first.Scalar()] = entry.second;
      }
    }
    return root;
  }

  void parse_driver(const YAML::Node& node) {
    world_->loaded_at = boot_time();
    if (!node) return;
    expect_keys(node, {"answers", "missing", "loaded_at", "frozen_at", "privileged", "wide_process_records"});
    parse_answers(node["answers"], world_->driver.own);
    world_->loaded_at = optional_value(node, "loaded_at", world_->loaded_at);
    if (node["frozen_at"]) world_->frozen_at = node["frozen_at"].as<Seconds>();
    if (!std::isfinite(world_->loaded_at + world_->frozen_at.value_or(0))) reject(node, "a time must be a number");
    world_->privileged = optional_value(node, "privileged", true);
    world_->wide_process_records = optional_value(node, "wide_process_records", false);
    for (const YAML::Node& name : items(node, "missing")) {
      world_->faults.push_back({.calls = parse_questions(name), .error = Return::function_not_found});
    }
  }

  void parse_fault(const YAML::Node& node) {
    expect_keys(node, {"gpu", "call", "error", "answer", "delay", "hang", "crash", "vanish"});
    Fault fault{.delay = optional_value(node, "delay", 0.0),
                .hang = optional_value(node, "hang", false),
                .crash = optional_value(node, "crash", false)};
    if (node["gpu"]) fault.gpu = node["gpu"].as<unsigned>();
    if (node["call"]) fault.calls = parse_questions(node["call"], true);
    if (node["error"]) fault.error = parse_return(node["error"]);
    if (node["answer"]) fault.answer = parse_answer(node["answer"]);
    if (fault.answer && fault.calls.empty()) reject(node, "an `answer` needs a `call`");
    if (optional_value(node, "vanish", false)) {
      if (!fault.gpu) reject(node, "`vanish` needs a `gpu`");
      vanished_.insert(*fault.gpu);
    }
    world_->faults.push_back(std::move(fault));
  }

  void parse_latencies(const YAML::Node& node) {
    constexpr Seconds shortest_sleep = 50e-6;
    if (!node.IsMap()) reject(node, "`latency` must map calls to seconds");
    for (const auto& entry : node) {
      Fault slow{.calls = parse_questions(entry.first), .delay = entry.second.as<Seconds>()};
      if (slow.delay >= shortest_sleep) world_->faults.push_back(std::move(slow));
    }
  }

  void parse_event(const YAML::Node& node) {
    expect_keys(node, {"gpu", "instance", "xid", "type"});
    world_->events.push_back({optional_value(node, "gpu", 0U), optional_value<nvml::u64>(node, "type", nvml::event_xid),
                              optional_value<nvml::u64>(node, "xid", 0),
                              optional_value(node, "instance", nvml::no_instance)});
  }

  std::shared_ptr<const Answers> card(const YAML::Node& name) {
    auto& known = cards_[name.Scalar()];
    if (!known) {
      const YAML::Node file = load_built_in(built_in_cards(), name);
      auto answers = file["like"] ? *card(file["like"]) : Answers{};
      parse_answers(file["answers"], answers);
      known = std::make_shared<const Answers>(std::move(answers));
    }
    return known;
  }

  Device parse_device(const YAML::Node& node, unsigned position) {
    Device device{.position = position, .load = parse_signal(node["load"])};
    if (node["card"]) device.card = card(node["card"]);
    parse_answers(node["answers"], device.own);
    for (const YAML::Node& process : items(node, "processes")) device.processes.push_back(parse_process(process));
    return device;
  }

  void parse_gpus(const std::vector<YAML::Node>& entries) {
    std::vector<YAML::Node> nodes;
    for (const YAML::Node& node : entries) {
      expect_keys(node, {"card", "count", "answers", "load", "processes", "slices"});
      const auto count = optional_value<std::size_t>(node, "count", 1);
      if (count > most_gpus - nodes.size()) reject(node, fmt::format("a scenario has {} GPUs at most", most_gpus));
      for (std::size_t copy = 0; copy < count; ++copy) nodes.push_back(node);
    }
    for (unsigned position = 0; position < nodes.size(); ++position) {
      // Minor numbers differ from indexes on real machines, so they do here.
      const auto minor = static_cast<unsigned>((position + (nodes.size() > 2 ? 2 : 1)) % nodes.size());
      if (!vanished_.contains(position)) world_->gpus.push_back(parse_gpu(nodes[position], position, minor));
    }
  }

  Device parse_gpu(const YAML::Node& node, unsigned position, unsigned minor) {
    Device gpu = parse_device(node, position);
    const std::string seed = fmt::format("{} {}", position, optional_value<std::string>(node, "card", ""));
    const unsigned bus = 0x18 + (position * 3);
    answer_unless_given(gpu, Fn::uuid, text_cell(made_up_uuid("GPU", seed)));
    if (node["card"]) {
      answer_unless_given(gpu, Fn::minor, number_cell(minor));
      answer_unless_given(gpu, Fn::serial, text_cell(fmt::format("16500000000{:02}", position)));
      answer_unless_given(gpu, Fn::pci_info,
                          list_cell({text_cell(fmt::format("0000:{:02X}:00.0", bus)), number_cell(0), number_cell(bus),
                                     number_cell(0), number_cell(0x233010DE), number_cell(0x16C110DE),
                                     text_cell(fmt::format("00000000:{:02X}:00.0", bus))}));
    }
    give_handle(gpu, HandleKind::gpu, seed);
    gpu.mig_enabled = node["slices"].IsDefined();
    for (const YAML::Node& slice : items(node, "slices")) gpu.slices.push_back(parse_slice(slice, gpu, seed));
    return gpu;
  }

  Device parse_slice(const YAML::Node& node, const Device& gpu, const std::string& gpu_seed) {
    expect_keys(node, {"card", "slot", "instance", "compute_instance", "answers", "load", "processes"});
    if (!node["instance"]) reject(node, "a slice needs an `instance`");
    Device slice = parse_device(node, gpu.position);
    slice.is_slice = true;
    slice.slot = optional_value(node, "slot", gpu.slices.empty() ? 0 : gpu.slices.back().slot + 1);
    slice.gpu_instance = node["instance"].as<unsigned>();
    slice.compute_instance = optional_value(node, "compute_instance", 0U);
    const auto seed = fmt::format("{} {} {} {}", gpu_seed, optional_value<std::string>(node, "card", ""),
                                  slice.gpu_instance, slice.compute_instance);
    answer_unless_given(slice, Fn::uuid, text_cell(made_up_uuid("MIG", seed)));
    answer_unless_given(slice, Fn::gpu_instance, number_cell(slice.gpu_instance));
    answer_unless_given(slice, Fn::compute_instance, number_cell(slice.compute_instance));
    give_handle(slice, HandleKind::slice, seed);
    constexpr std::size_t compute_slices_member = 7;
    const Answer* attributes = slice.find(Question::of(Fn::attributes));
    const Answer* capacity = gpu.find(Question::of(Fn::mig_capacity));
    if (attributes != nullptr && capacity != nullptr && capacity->cell.number.base > 0) {
      slice.weight = attributes->cell[compute_slices_member].number.base / capacity->cell.number.base;
    }
    return slice;
  }

  std::unique_ptr<World> world_ = std::make_unique<World>();
  std::map<std::string, std::shared_ptr<const Answers>> cards_;
  std::set<unsigned> vanished_;
};

}  // namespace

Result<std::unique_ptr<World>> load_scenario(const std::string& name, HostFolder& host) {
  const BuiltIn* built_in = find_in(built_in_scenarios(), name);
  const auto text = built_in != nullptr ? std::string(built_in->text) : read_file(name, largest_file);
  if (!text && text.error().code == ENOENT) {
    return failure("`{}` is neither a file nor a built-in scenario ({})", name, names_in(built_in_scenarios()));
  }
  if (!text) return std::unexpected(text.error().message);
  try {
    reset_value_budget();
    return Parser().parse(YAML::Load(*text), host);
  } catch (const YAML::BadConversion& error) {
    return failure("{}:{}: this value has the wrong type; a number or true/false belongs here", name,
                   error.mark.line + 1);
  } catch (const YAML::DeepRecursion& error) {
    return failure("{}:{}: nested too deeply", name, error.mark.line + 1);
  } catch (const YAML::ParserException& error) {
    return failure("{}:{}: not valid YAML ({}); look for a tab, a non-breaking space or a stray character", name,
                   error.mark.line + 1, error.msg);
  } catch (const YAML::Exception& error) {
    return failure("{}:{}: {}", name, std::max(error.mark.line, 0) + 1, error.msg);
  }
}

}  // namespace gpumeter::sim

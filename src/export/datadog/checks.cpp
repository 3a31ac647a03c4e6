// The `nvml` checks: the original with its forks, and the one in integrations-extras.

#include <fmt/format.h>

#include <ranges>

#include "export/datadog/dialect.hpp"
#include "export/whole_number.hpp"

namespace gpumeter::datadog {
namespace {

struct Row {
  Slot slot;
  Scale unit;
  std::string_view name;
};

// clang-format off
constexpr auto original_rows = std::to_array<Row>({
  {Reading::reported_power, {}, "nvml.power."},
  {Reading::fan_speed, percent, "nvml.fan."},
  {Reading::memory_total, {}, "nvml.mem.total"},
  {Reading::memory_used, {}, "nvml.mem.used"},
  {Reading::memory_free, {}, "nvml.mem.free"},
  {Reading::utilization, percent, "nvml.util.gpu"},
  {Reading::memory_bandwidth, percent, "nvml.util.memory"},
  {Reading::encoder_utilization, percent, "nvml.util.encoder"},
  {Reading::decoder_utilization, percent, "nvml.util.decoder"},
  {{Reading::throttled, throttle::idle}, {}, "nvml.throttle.idle"},
  {{Reading::throttled, throttle::applications_clocks}, {}, "nvml.throttle.appsettings"},
  {{Reading::throttled, throttle::sw_power_cap}, {}, "nvml.throttle.power.software"},
  {{Reading::throttled, throttle::hw_slowdown}, {}, "nvml.throttle.hardware"},
  {{Reading::throttled, throttle::sync_boost}, {}, "nvml.throttle.syncboost"},
  {{Reading::throttled, throttle::sw_thermal}, {}, "nvml.throttle.temp.software"},
  {{Reading::throttled, throttle::hw_thermal}, {}, "nvml.throttle.temp.hardware"},
  {{Reading::throttled, throttle::hw_power_brake}, {}, "nvml.throttle.power.hardware"},
  {{Reading::throttled, throttle::display_clocks}, {}, "nvml.throttle.display"},
});

constexpr auto extras_rows = std::to_array<Row>({
  {Reading::utilization, percent, "nvml.gpu_utilization"},
  {Reading::memory_bandwidth, percent, "nvml.mem_copy_utilization"},
  {Reading::encoder_utilization, percent, "nvml.enc_utilization"},
  {Reading::decoder_utilization, percent, "nvml.dec_utilization"},
  {Reading::fan_speed, percent, "nvml.fan_speed"},
  {Reading::memory_free, {}, "nvml.fb_free"},
  {Reading::memory_used, {}, "nvml.fb_used"},
  {Reading::memory_total, {}, "nvml.fb_total"},
  {Reading::reported_power, milli, "nvml.power_usage"},
  {Reading::temperature, {}, "nvml.temperature"},
  {{Reading::pcie_spot_throughput, direction::transmit}, kibi, "nvml.pcie_tx_throughput"},
  {{Reading::pcie_spot_throughput, direction::receive}, kibi, "nvml.pcie_rx_throughput"},
});
// clang-format on

void write_rows(std::span<const Row> rows, const Gpu& gpu, const Tags& tags, Batch& out) {
  for (const Row& row : rows) {
    if (const auto value = whole_number(gpu.readings, row.slot, row.unit)) out.gauge(row.name, *value, {tags});
  }
}

/// A compute process, with its memory on all slices of one GPU.
struct Use {
  const Process* process;
  std::optional<double> memory;
};

std::vector<Use> compute_uses(const Gpu& gpu) {
  std::vector<Use> uses;
  for (const Process& process : gpu.processes) {
    if (!process.use.computes()) continue;
    if (uses.empty() || uses.back().process->use.pid != process.use.pid) uses.push_back({&process, {}});
    add_if_known(uses.back().memory, process.use.memory);
  }
  return uses;
}

/// Calls `send` with the memory and the process of each use for which there is `room`, and once with null for the rest.
void for_each_use(std::span<const Use> uses, std::size_t& room, const auto& send) {
  std::optional<double> rest;
  for (const Use& use : uses) {
    if (!use.memory) continue;
    if (room == 0) {
      add_if_known(rest, use.memory);
    } else {
      --room;
      send(*use.memory, use.process);
    }
  }
  if (rest) send(*rest, nullptr);
}

Tags pid_tag(const Process* process) {
  return process != nullptr ? Tags().add("pid", process->use.pid) : Tags().add("pid", "other");
}

/// What has failed, as "CALL:ANSWER,..."; empty if nothing has.
std::string failures(const Snapshot& snapshot) {
  const DriverStatus& driver = snapshot.driver;
  std::vector<std::string> list;
  if (driver.state != DriverState::ok && snapshot.has_failure())
    list.push_back(fmt::format("{}:{}", name_of(driver.state), driver.detail));
  for (const Gpu& gpu : snapshot.gpus) {
    if (!gpu.down() || gpu.state == GpuState::no_driver) continue;
    list.push_back(fmt::format("{}:GPU {} is {}", gpu.failed_call.empty() ? "nvmlDeviceGetCount" : gpu.failed_call,
                               gpu.identity.index, name_of(gpu.state)));
  }
  return fmt::format("{}", fmt::join(list, ","));
}

/// The original and its forks add up to one set. They differ in the temperature's name and a process's `name`.
class Original : public Dialect {
 public:
  Original(bool as_docker_fork, std::size_t most_processes)
      : as_docker_fork_(as_docker_fork), most_processes_(most_processes) {}

  void add_needs(Needs& needs) const override {
    for (const Row& row : original_rows) needs.readings.add(row.slot);
    for (const Reading reading : {Reading::temperature, Reading::throttle_mask, Reading::process_count})
      needs.readings.add(reading);
    needs.process_owners = true;
  }

  void write(const Snapshot& snapshot, Batch& out) override {
    if (snapshot.driver.state == DriverState::starting) return;
    const std::string problems = failures(snapshot);
    out.service_check("nvml.check", !problems.empty(), problems.empty() ? "Ok" : problems);
    if (snapshot.driver.state == DriverState::ok) out.gauge("nvml.gpus.number", snapshot.driver.gpu_count);
    std::optional<double> in_use;
    std::size_t room = most_processes_;
    for (const Gpu& gpu : snapshot.gpus | std::views::filter(&Gpu::up)) {
      write_gpu(gpu, room, out);
      if (const auto bus = whole_number(gpu.readings, Reading::memory_bandwidth, percent))
        add_if_known(in_use, *bus > 50 ? 1 : 0);
    }
    if (in_use) out.gauge("nvml.gpus_in_use_count", *in_use);
  }

 private:
  void write_gpu(const Gpu& gpu, std::size_t& room, Batch& out) const {
    const Tags device = Tags().add("name", fmt::format("{}-{}", gpu.identity.name, gpu.identity.index));
    write_rows(std::array{Row{Reading::temperature, {}, as_docker_fork_ ? "nvml.temp" : "nvml.temp."}}, gpu, device,
               out);
    write_rows(original_rows, gpu, device, out);
    // Old drivers set bit 63 for a reason that they cannot name, which takes the mask past the catalog's bounds.
    if (gpu.readings.get({Reading::throttled, throttle::hw_slowdown}))
      out.gauge("nvml.throttle.unknown", gpu.readings.get(Reading::throttle_mask) ? 0 : 1, {device});

    if (!gpu.readings.get(Reading::process_count)) return;
    const auto uses = compute_uses(gpu);
    out.gauge("nvml.process.count", static_cast<double>(uses.size()), {device});
    const Tags of_gpu = Tags(as_docker_fork_ ? device : Tags()).add("gpu", gpu.identity.index);
    for_each_use(uses, room, [&](double memory, const Process* process) {
      out.gauge("nvml.process.used_gpu_memory", memory, {of_gpu, tags_of(process)});
    });
  }

  Tags tags_of(const Process* process) const {
    Tags tags = pid_tag(process);
    if (process == nullptr) return tags;
    tags.add(as_docker_fork_ ? "pname" : "name", process->command).add("puser", process->user);
    if (const Owner& owner = *process->owner; owner.name.kind != OwnerKind::pending)
      tags.add("docker_name", owner.name.container).add("docker_image", owner.details.image);
    return tags;
  }

  bool as_docker_fork_;
  std::size_t most_processes_;
};

class Extras : public Dialect {
 public:
  explicit Extras(std::size_t most_processes) : most_processes_(most_processes) {}

  void add_needs(Needs& needs) const override {
    for (const Row& row : extras_rows) needs.readings.add(row.slot);
    for (const Reading reading : {Reading::energy, Reading::process_count}) needs.readings.add(reading);
    // With a ledger, the energy counter is kept free of resets and junk.
    needs.ledger = needs.process_owners = needs.kubelet = needs.allocations = true;
  }

  void write(const Snapshot& snapshot, Batch& out) override {
    history_.begin(snapshot.taken_at);
    if (snapshot.driver.state == DriverState::ok) out.gauge("nvml.device_count", snapshot.driver.gpu_count);
    std::size_t room = most_processes_;
    for (const Gpu& gpu : snapshot.gpus | std::views::filter(&Gpu::up)) {
      const Tags tags = tags_of(gpu);
      write_rows(extras_rows, gpu, tags, out);
      if (const Value joules = gpu.readings.get(Reading::energy)) {
        const Labels which = Labels().add("gpu", gpu.identity.index).add("uuid", gpu.identity.uuid);
        auto& counter = history_.observe("energy", {which}, std::round(milli.from_base(*joules)), {});
        if (counter.start < snapshot.taken_at) out.count("nvml.total_energy_consumption", counter, {tags});
      }
      for_each_use(compute_uses(gpu), room, [&](double memory, const Process* process) {
        out.gauge("nvml.compute_running_process", memory, {tags, pid_tag(process)});
      });
    }
  }

 private:
  /// A GPU's readings are a pod's only where it has the whole GPU to itself.
  static Tags tags_of(const Gpu& gpu) {
    Tags tags = Tags().add("gpu", gpu.identity.index);
    if (gpu.allocations.empty()) return tags;
    const OwnerName& owner = gpu.allocations.front().owner->name;
    const auto is_theirs = [&](const Allocation& one) { return one.owner->name == owner && !one.gpu_instance; };
    if (owner.kind != OwnerKind::pod || !std::ranges::all_of(gpu.allocations, is_theirs)) return tags;
    tags.add("pod_name", owner.pod).add("kube_namespace", owner.pod_namespace);
    return tags.add("kube_container_name", owner.container);
  }

  std::size_t most_processes_;
  CounterHistory history_;
};

}  // namespace

std::unique_ptr<Dialect> nvml_check(Names names, std::size_t most_processes) {
  if (names == Names::extras) return std::make_unique<Extras>(most_processes);
  return std::make_unique<Original>(names == Names::docker, most_processes);
}

}  // namespace gpumeter::datadog

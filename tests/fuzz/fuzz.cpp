// One libFuzzer program for every parser. FUZZ_TARGET picks one, whose seeds are written to FUZZ_SEEDS. Without it, the
// targets are listed.

#include <sys/mman.h>

#include <cstdlib>

#include "agent/settings_answer.hpp"
#include "base/environment.hpp"
#include "base/text.hpp"
#include "export/dcgm/counters.hpp"
#include "export/dcgm/rows.hpp"
#include "export/json.hpp"
#include "health/xid_book.hpp"
#include "owners/cgroup.hpp"
#include "owners/kubernetes/kubelet.hpp"
#include "owners/kubernetes/pod.hpp"
#include "owners/procfs.hpp"
#include "owners/slurm/syntax.hpp"
#include "probe/protocol.hpp"
#include "sim/scenario.hpp"
#include "views/snapshot_json.hpp"
#include "views/status_table.hpp"

namespace gpumeter {
namespace {

using Seeds = std::vector<std::string>;

void require(bool holds) {
  if (!holds) std::abort();
}

void require_text(std::string_view text) { require(valid_utf8(text) == text); }

void settings(std::string_view input) {
  for (const auto& [number, gpu] : parse_settings(input)) require(Readings::from(gpu.readings.entries()).has_value());
}

void cgroups(std::string_view input) {
  const owners::Cgroup cgroup = owners::parse_cgroup(input);
  require(std::ranges::all_of(cgroup.container_ids, owners::is_container_id));
  for (const std::string& text : {cgroup.slurm_job, cgroup.pod_uid, cgroup.unit}) require_text(text);
}

void process_stat(std::string_view input) {
  if (const auto stat = owners::parse_stat(input))
    require(stat->cpu_seconds >= 0 && valid_utf8(stat->command) == stat->command);
}

void kernel_log(std::string_view input) {
  health::XidBook book;
  std::uint64_t counted = 0;
  for (const std::string_view line : split(input, '\n')) {
    const auto news = health::parse_kernel_line(line);
    const auto* xid = std::get_if<health::KernelXid>(&news);
    if (xid == nullptr) continue;
    require_text(xid->command);
    counted += book.take(*xid, nameless(OwnerKind::unattributed), {1, 1}) ? 1 : 0;
  }
  Gpu gpu;
  book.present(gpu, 1);
  for (const auto& [code, xid] : gpu.xids) counted -= xid.count;
  require(counted == 0);
}

void device_ids(std::string_view input) {
  const Identity identity{.uuid = "GPU-00000000-0000-0000-0000-000000000000", .minor = 0};
  const std::array<Slice, 1> slices{{{7, "1g.10gb", {"MIG-00000000-0000-0000-0000-000000000007"}}}};
  const std::array<owners::InventoryEntry, 1> inventory{{{identity, slices, true}}};
  for (const auto& device :
       {owners::parse_device_id(input).value_or(owners::DeviceId{}), owners::parse_dra_name(input)}) {
    const auto place = owners::locate(device, inventory);
    require(!place || (place->gpu == 0 && place->gpu_instance.value_or(7) == 7));
  }
}

void csv(std::string_view input) {
  unsigned line = 0;
  for (const dcgm::Row& row : dcgm::split_rows(input))
    require(!row.name.empty() && std::exchange(line, row.line) < row.line);
}

void counters(std::string_view input) {
  const auto parsed = dcgm::parse_counters(input, "file");
  for (const dcgm::Counter& counter : parsed.value_or(dcgm::Counters{}).series) {
    require(counter.field != nullptr && as_identifier(counter.name) == counter.name);
    require_text(counter.help);
  }
}

void kubelet(std::string_view input) {
  for (const auto& holding : owners::kubernetes::parse_pod_resources(input).value_or(owners::kubernetes::Holdings{}))
    require_text(holding.name.pod + holding.name.container);
}

void pods(std::string_view input) {
  const auto json = net::parse_json(input);
  if (!json) return;
  for (const auto& container : owners::kubernetes::parse_pod(net::Json(*json), {.pod_labels = {"*"}}).containers)
    require_text(container.owner->name.pod + container.owner->details.controller_name);
}

void slurm(std::string_view input) {
  using namespace owners::slurm;
  const auto names = expand_list(input);
  if (!names.empty()) require(list_contains(input, names.back()));
  job_gpus_on(input, "n1");
  gpu_count_in(input);
  configured_minors(input, "n1");
}

void scenarios(std::string_view input) {
  const Fd file(memfd_create("scenario", 0));
  require(write(file.get(), input.data(), input.size()) == std::ssize(input));
  sim::HostFolder nowhere("");
  const auto world = sim::load_scenario(fmt::format("/proc/self/fd/{}", file.get()), nowhere);
  require(world ? (*world)->gpus.size() <= most_gpus : !world.error().empty());
}

void probe_messages(std::string_view input) {
  const auto message = probe::decode(input);
  if (message) require(probe::decode(probe::encode(*message)).has_value());
}

void snapshots(std::string_view input) {
  const auto json = net::parse_json(input);
  auto snapshot = json ? views::read_snapshot(net::Json(*json)) : std::nullopt;
  if (!snapshot) return;
  const std::string table =
      views::status_table({{"host", std::make_shared<const Snapshot>(*snapshot)}}, true, {80, false, true});
  for (const std::string_view line : split(table, '\n'))
    require(printable(line) == line && views::columns_of(line) <= 80);
}

GpuSample sample() {
  GpuSample made{.failed_call = "call", .processes = {{42, ProcessSample::compute, 2, 1e9, Shares{.sm = 0.5}}}};
  for (const Reading reading :
       {Reading::utilization, Reading::power, Reading::memory_used, Reading::memory_total, Reading::clock})
    made.readings.set(reading, 1);
  made.slices.push_back({2, "3g.40gb", {"MIG-a"}, 0.5, made.readings});
  return made;
}

std::string snapshot_text() {
  const OwnerPtr owner = make_owner({OwnerKind::pod, "team", "chat", "main"});
  const Gpu gpu{.xids = {{31, {1, 1}}},
                .workloads = {{.owner = owner, .now = {1e9, 0.5, true, 99}}},
                .health = {HealthStatus::failed, {{"lost", Action::reboot, "It is lost"}}},
                .readings = sample().readings,
                .slices = sample().slices,
                .processes = {{sample().processes.front(), owner}}};
  std::string text;
  JsonWriter json(text);
  write_json(Snapshot{.gpus = {gpu}}, json);
  return text;
}

template <class Files>
Seeds texts_of(Files files) {
  Seeds seeds;
  for (const auto& file : files) seeds.emplace_back(file.text);
  return seeds;
}

std::string field(char number, const std::string& bytes) {
  return std::string{static_cast<char>(number << 3 | 2), static_cast<char>(bytes.size())} + bytes;
}

struct Target {
  const char* name;
  void (*parse)(std::string_view input);
  Seeds seeds;
};

std::vector<Target> targets() {
  const std::string id(64, 'a');
  const std::string uuid = "00000000-0000-0000-0000-000000000000";
  const std::string claim = field(5, field(2, "claim") + field(4, field(2, "gpu.nvidia.com") + field(4, "gpu-0")));
  // clang-format off
  return {
    {"cgroups", cgroups, {"0::/kubepods.slice/kubepods-pod00000000_0000_0000_0000_000000000000.slice/cri-containerd-" + id + ".scope\n",
                          "5:devices:/slurm_n1/uid_7/job_9/step_0\n1:name=systemd:/docker/" + id, "0::/system.slice/slurmstepd.scope/s5K1KKYAYG5D00/step_0",
                          R"(0::/user.slice/user-1.slice/user@1.service/app.slice/a\x2db.service)"}},
    {"stat", process_stat, {"1 (a) b) S 1 1 1 0 -1 4194304 0 0 0 0 5 6 0 0 20 0 1 0 77 0 262144 0\n"}},
    {"kmsg", kernel_log, {R"(4,1,1000,-;NVRM: Xid (PCI:0000:3b:00 GPU-I:09): 31, pid=42, name=a\xc3, Fatal)",
                          "4,1,1,-;NVRM: GPU 0000:3b:00.0: GPU has fallen off the bus.\n4,2,2,-;NVRM: loading NVIDIA"}},
    {"devices", device_ids, {"GPU-" + uuid + "-1", "MIG-GPU-" + uuid + "/7/0", "nvidia0/gi7", "gpu-0-mig-1g10gb-19-0", "0"}},
    {"csv", csv, {"\xEF\xBB\xBF# a\r\nA, gauge, \"b,\"\"c\"\"\nd\";;\n\"B, counter, e\"\n\tC;label;f"}},
    {"counters", counters, texts_of(dcgm::built_in_counters())},
    {"kubelet", kubelet, {field(1, field(1, "pod") + field(3, field(1, "main") + field(2, field(1, "nvidia.com/gpu") + field(2, "nvidia0::1")) + claim))}},
    {"pods", pods, {R"({"metadata":{"name":"a-5d8c-x","uid":"u","labels":{"pod-template-hash":"5d8c"},"ownerReferences":[{"controller":true,"kind":"ReplicaSet","name":"a-5d8c"}],)"
                    R"("annotations":{"hami.io/vgpu-devices-allocated":"GPU-)" + uuid + R"([1g.10gb-0],NVIDIA,1,1:;"}},"spec":{"containers":[{"name":"c"}]},)"
                    R"("status":{"containerStatuses":[{"name":"c","containerID":"containerd://a"}]}})"}},
    {"slurm", slurm, {"n[01-03,7],login", "JobId=1 Nodes=n[1-2] GRES=gpu:a100:3(IDX:0-1,3)", "NodeName=n[1-2] Name=gpu File=/dev/nvidia[0-3]\nAutoDetect=off"}},
    {"scenarios", scenarios, texts_of(sim::built_in_scenarios())},
    {"probe", probe_messages, {probe::encode(sample()), probe::encode(DriverStatus{.on_bus = {{}}}), probe::encode(probe::Plan{}), probe::encode(XidEvent{})}},
    {"settings", settings, {"  Attribute 'GPUUtilization' (h:0[gpu:0]): graphics=1,\n  memory=3\n    'a' is\n  Attribute 'GPUCurrentClockFreqs' (h:0[gpu:1]): 1,2."}},
    {"snapshots", snapshots, {snapshot_text()}},
  };
  // clang-format on
}

void (*chosen)(std::string_view input) = nullptr;

}  // namespace
}  // namespace gpumeter

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  using namespace gpumeter;
  for (const Target& target : targets()) {
    if (variable("FUZZ_TARGET").empty()) fmt::print("{}\n", target.name);
    if (variable("FUZZ_TARGET") != target.name) continue;
    chosen = target.parse;
    for (std::size_t i = 0; i < target.seeds.size(); ++i)
      require(write_file(under(variable("FUZZ_SEEDS"), std::to_string(i)), target.seeds[i]).has_value());
  }
  if (chosen == nullptr) std::_Exit(std::fflush(stdout));
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  gpumeter::chosen({reinterpret_cast<const char*>(data), size});
  return 0;
}

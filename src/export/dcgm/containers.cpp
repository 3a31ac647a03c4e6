#include "export/dcgm/derived.hpp"
#include "export/dcgm/page.hpp"

namespace gpumeter::dcgm {
namespace {

struct Engine {
  std::string_view name;
  double Shares::* share;
  std::string_view help;
};

constexpr std::array<Engine, 4> engines{{
    {"DCGM_FI_K8S_GPU_UTIL", &Shares::sm, "A container's share of the SMs, in percent."},
    {"DCGM_FI_K8S_MEM_COPY_UTIL", &Shares::memory_bandwidth, "A container's share of the memory bus, in percent."},
    {"DCGM_FI_K8S_ENC_UTIL", &Shares::encoder, "A container's share of the video encoders, in percent."},
    {"DCGM_FI_K8S_DEC_UTIL", &Shares::decoder, "A container's share of the video decoders, in percent."},
}};

struct Container {
  Labels labels;
  Shares sums{};
};

void add_containers(const Device& device, std::vector<Container>& containers) {
  const Labels head = head_of(device, {.tkestack = true});
  std::map<OwnerName, Shares> sums;
  for (const Process& process : device.gpu.processes) {
    const OwnerName& name = process.owner->name;
    if (name.pod_namespace.empty() || process.use.lists == 0 || !process.use.shares) continue;
    Shares& sum = sums[name];
    for (const Engine& engine : engines) sum.*engine.share += (*process.use.shares).*engine.share;
  }
  for (const auto& [name, sum] : sums) {
    Labels labels = head;
    containers.push_back(
        {labels.add("container", name.container).add("namespace", name.pod_namespace).add("pod", name.pod), sum});
  }
}

}  // namespace

void write_container_shares(const Snapshot& snapshot, Exposition& out) {
  std::vector<Container> containers;
  for (const Gpu& gpu : snapshot.gpus) add_containers({snapshot, gpu}, containers);
  for (const Engine& engine : engines) {
    out.family(engine.name, MetricType::gauge, engine.help);
    for (const Container& one : containers)
      out.sample({one.labels}, std::round(percent.from_base(one.sums.*engine.share)));
  }
}

}  // namespace gpumeter::dcgm

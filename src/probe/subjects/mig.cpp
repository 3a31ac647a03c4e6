#include <algorithm>

#include "base/text.hpp"
#include "probe/subject.hpp"

namespace gpumeter::probe {
namespace {

constexpr unsigned most_mig_devices = 64;

/// "NVIDIA H100 80GB HBM3 MIG 1c.3g.40gb" is one compute instance of a "3g.40gb" GPU instance.
std::string profile_in(std::string_view name) {
  const auto profile = cut(name, " MIG ").second;
  const auto [first, rest] = cut(profile, ".");
  return std::string(first.ends_with('c') ? rest : profile);
}

/// Handles and instance ids are reused after a re-slice, so each round lists the slices anew and knows them by UUID.
class Slices {
 public:
  Absence operator()(Gpu& gpu) {
    const Value mode = value_of(gpu.get<Fn::mig_mode>());
    if (mode && std::exchange(last_mode_, *mode).value_or(*mode) != *mode) gpu.changed = true;
    gpu.set(Reading::mig_enabled, mode);
    gpu.mig_devices.clear();
    gpu.sample.all_slices_known = true;
    auto former = std::exchange(gpu.sample.slices, {});
    // A failed read must not make a sliced GPU pass for a whole one.
    if (mode.value_or(last_mode_.value_or(0)) == 0) return mode ? Absence::none : mode.error();

    const unsigned capacity = std::min(gpu.get<Fn::mig_capacity>().value_or(0), most_mig_devices);
    gpu.sample.all_slices_known = capacity > 0;
    std::vector<Instance> found;
    for (unsigned slot = 0; slot < capacity; ++slot) {
      const auto handle = gpu.get<Fn::mig_device>(slot);
      if (handle == std::unexpected(Return::not_found)) continue;  // slots are sparse
      auto instance = handle ? instance_at(gpu, *handle) : std::nullopt;
      if (instance) found.push_back(std::move(*instance));
      gpu.sample.all_slices_known = gpu.sample.all_slices_known && instance;
    }
    std::ranges::stable_sort(found, {}, &Instance::gpu_instance);
    for (const Instance& instance : found) add(gpu, instance, capacity, former);
    gpu.sample.all_slices_known = gpu.sample.all_slices_known && (mode || !found.empty());
    known_ = std::move(found);
    return Absence::none;
  }

 private:
  struct Instance {
    nvml::Device handle;
    std::string uuid;
    unsigned gpu_instance;
    std::string profile;
    unsigned compute_slices;
    double size_bytes;
  };

  std::optional<Instance> instance_at(Gpu& gpu, nvml::Device handle) {
    auto uuid = gpu.driver.text<Fn::uuid>(handle);
    const auto id = gpu.driver.get<Fn::gpu_instance>(handle);
    if (!uuid || !id) return std::nullopt;
    Instance instance{handle, std::move(*uuid), *id, {}, 0, 0};
    const auto known = std::ranges::find(known_, instance.uuid, &Instance::uuid);
    if (known != known_.end() && known->compute_slices > 0 && !known->profile.empty()) {
      instance.profile = known->profile;
      instance.compute_slices = known->compute_slices;
      instance.size_bytes = known->size_bytes;
    } else {
      instance.profile = profile_in(gpu.driver.text<Fn::name>(handle).value_or(""));
      const auto attributes = gpu.driver.get<Fn::attributes>(handle).value_or(nvml::Attributes{});
      instance.compute_slices = attributes.gpu_instance_slices;
      instance.size_bytes = mebi(number(attributes.memory_mebibytes)).value_or(0);
    }
    return instance;
  }

  static void add(Gpu& gpu, const Instance& instance, unsigned capacity, std::vector<Slice>& former) {
    gpu.mig_devices.push_back({instance.handle, instance.gpu_instance});
    auto& slices = gpu.sample.slices;
    if (slices.empty() || slices.back().gpu_instance != instance.gpu_instance) {
      Slice& slice = slices.emplace_back(Slice{instance.gpu_instance, instance.profile});
      if (instance.compute_slices > 0 && instance.compute_slices <= capacity) {
        slice.weight = static_cast<double>(instance.compute_slices) / capacity;
        slice.compute_slices = instance.compute_slices;
        slice.size_bytes = instance.size_bytes;
      }
      const auto same = std::ranges::find(former, instance.uuid, [](const Slice& old) { return old.uuids.front(); });
      if (same != former.end()) slice.readings = std::move(same->readings);
    }
    slices.back().uuids.push_back(instance.uuid);
  }

  std::optional<double> last_mode_;
  std::vector<Instance> known_;
};

}  // namespace

Subject mig(Gpu& /*gpu*/) {
  return {{{Reading::mig_capacity, every_minute, {call<Fn::mig_capacity>()}}},
          {{{Reading::mig_enabled}, every_round, Slices{}}}};
}

}  // namespace gpumeter::probe

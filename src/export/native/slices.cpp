#include <fmt/format.h>

#include "export/native/family.hpp"

namespace gpumeter::native {
namespace {

Family row(std::string_view name, Reading reading, std::string_view help) {
  return reading_family(&Page::slices, name, reading, help);
}

template <class Write>
void for_each_slice(const Page& page, Write write) {
  auto labelled = page.slices.begin();
  for (const Gpu& gpu : page.snapshot.gpus) {
    for (const Slice& slice : gpu.slices) write(slice, (labelled++)->labels);
  }
}

void write_info(const Page& page, Exposition& out) {
  for_each_slice(page, [&](const Slice& slice, const Labels& labels) {
    out.sample(
        {labels, Labels("profile", slice.profile).add("mig_uuid", fmt::format("{}", fmt::join(slice.uuids, ",")))}, 1);
  });
}

void write_size(const Page& page, Exposition& out) {
  for_each_slice(page, [&](const Slice& slice, const Labels& labels) {
    if (slice.weight) out.sample({labels}, *slice.weight);
  });
}

}  // namespace

Section slice_section() {
  using enum Reading;
  // clang-format off
  return {"MIG slices", "Each series has its GPU's `gpu` and `uuid`, and `gpu_instance`. Power, temperature and the like belong to the board and are not repeated. Activity needs GPM, which the A100 lacks.", {
    {"gpu_mig_info", "`profile`, `mig_uuid` (one per compute instance, with commas between)", "Always 1, for each GPU instance that has a compute instance.", write_info, {mig_enabled}},
    {"gpu_mig_size_ratio", "", "The slice's share of the GPU's compute slices.", write_size},
    row("gpu_mig_memory_total_bytes", memory_total, "Memory of the slice."),
    row("gpu_mig_memory_used_bytes", memory_used, "Allocated memory of the slice."),
    row("gpu_mig_memory_free_bytes", memory_free, "Memory of the slice that can be allocated."),
    row("gpu_mig_utilization_ratio", graphics_activity, "Share of the last interval in which any kernel ran on the slice."),
    row("gpu_mig_busy_seconds_total", busy, "Time in which any kernel ran on the slice."),
    row("gpu_mig_sm_activity_ratio", sm_activity, "Share of the slice's SMs with work."),
    row("gpu_mig_sm_occupancy_ratio", sm_occupancy, "Resident warps as a share of the most that fit."),
    row("gpu_mig_tensor_activity_ratio", tensor_activity, "Share of cycles with the slice's tensor cores at work."),
    row("gpu_mig_fp_activity_ratio", fp_activity, "Share of cycles with a floating-point pipe at work."),
    row("gpu_mig_dram_activity_ratio", dram_activity, "Memory traffic as a share of the peak bandwidth."),
  }};
  // clang-format on
}

}  // namespace gpumeter::native

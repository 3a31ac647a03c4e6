#include "export/native/family.hpp"
#include "health/xids.hpp"

namespace gpumeter::native {
namespace {

void write_status(const Page& page, Exposition& out) {
  for (const auto& [gpu, labels] : page.gpus) {
    if (gpu.health.status != HealthStatus::unknown) out.sample({labels}, static_cast<double>(gpu.health.status));
  }
}

void write_problems(const Page& page, Exposition& out) {
  for (const auto& [gpu, labels] : page.gpus) {
    for (const Problem& problem : gpu.health.problems)
      out.sample({labels, Labels("reason", problem.reason).add("action", name_of(problem.action))}, 1);
  }
}

void write_xid_counts(const Page& page, Exposition& out) {
  for (const auto& [gpu, labels] : page.gpus) {
    for (const auto& [code, xid] : gpu.xids)
      out.sample({labels, Labels().add("xid", code)}, static_cast<double>(xid.count), {Start::Kind::on_appearing});
  }
}

void write_xid_times(const Page& page, Exposition& out) {
  for (const auto& [gpu, labels] : page.gpus) {
    for (const auto& [code, xid] : gpu.xids) {
      if (xid.last_seen) out.sample({labels, Labels().add("xid", code)}, *xid.last_seen);
    }
  }
}

void write_xid_meanings(const Page& page, Exposition& out) {
  for (const auto& [gpu, labels] : page.gpus) {
    for (const auto& [code, xid] : gpu.xids) {
      if (!xid.last_seen) continue;
      const health::XidMeaning meaning = health::meaning_of(code, xid.fatal);
      out.sample({labels, Labels()
                              .add("xid", code)
                              .add("meaning", meaning.text)
                              .add("blame", meaning.blame)
                              .add("action", name_of(meaning.action))},
                 1);
    }
  }
}

void write_workload_xids(const Page& page, Exposition& out) {
  for (const auto& [gpu, labels] : page.gpus) {
    for (const WorkloadXid& xid : gpu.workload_xids)
      out.sample({labels, owner_labels(xid.owner->name, xid.gpu_instance).add("xid", xid.code)},
                 static_cast<double>(xid.count), {Start::Kind::on_appearing});
  }
}

}  // namespace

Section health_section() {
  // clang-format off
  return {"Health", "Each series has `gpu` and `uuid`. [health.md](health.md) has the rules.", {
    {"gpu_health_status", "", "0 good, 1 warning, 2 failed. Absent while it cannot be known.", write_status, {Reading::ecc_error_sum}},
    {"gpu_health_problem", "`reason`; `action` = none, restart_application, reset, reboot, replace", "1 for each problem that the GPU has now.", write_problems},
    {"gpu_xid_errors_total", "`xid`", "XIDs since gpumeter started. Codes 48, 64, 74, 94 and 95 start at 0, and with the kernel's log so do 79, 119 and 120.", write_xid_counts},
    {"gpu_xid_last_timestamp_seconds", "`xid`", "When an XID was last seen.", write_xid_times},
    {"gpu_xid_info", "`xid`, `meaning`, `blame`, `action`", "Always 1, for each XID that has been seen.", write_xid_meanings},
    {"gpu_workload_xid_errors_total", "`xid`, `gpu_instance` on a MIG slice, and the owner labels", "XIDs for which the kernel's log named one of the workload's processes. It stays for an hour after the last.", write_workload_xids},
  }};
  // clang-format on
}

}  // namespace gpumeter::native

#include <unistd.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "checks/doctor/findings.hpp"

namespace gpumeter::checks {
namespace {

using enum Finding::Grade;

bool has_module(const Paths& paths) {
  return access(under(paths.procfs, "driver/nvidia").c_str(), F_OK) == 0 ||
         access(under(paths.sysfs, "module/nvidia").c_str(), F_OK) == 0;
}

/// A user who lacks permission gets EACCES. A container gets EPERM from its cgroup, or has no such file.
Finding examine_access(const DriverStatus& driver, const Paths& paths) {
  const std::string device = under(paths.rootfs, "dev/nvidiactl");
  const int error = access(device.c_str(), R_OK | W_OK) == 0 ? 0 : errno;
  const std::string evidence = fmt::format("{}; {}: {}", cut(driver.detail, ": ").first, device,
                                           error == 0 ? "may be opened" : errno_text(error));
  if (error == EACCES || (error != EPERM && driver.detail.contains("NO_PERMISSION")))
    return {problem, "This user may not open the GPU's devices", evidence,
            "Add the user to the group that owns /dev/nvidia*, often `video`"};
  return {problem, "Device access is lost: the kernel module is loaded, but its devices cannot be opened from here",
          evidence,
          "Recreate the container, and give it the devices by CDI so that `systemctl daemon-reload` cannot take them "
          "away. On a host, run nvidia-modprobe"};
}

Finding examine_state(const DriverStatus& driver, const Paths& paths) {
  switch (driver.state) {
    case DriverState::ok:
      return {ok, fmt::format("Driver {}, CUDA {}, {}", driver.version, driver.cuda_version(),
                              counted(driver.gpu_count, "GPU"))};
    case DriverState::no_library:
      return {problem, "No library: libnvidia-ml.so.1 cannot be loaded", driver.detail,
              has_module(paths)
                  ? "The kernel module is loaded. Give a container NVIDIA's runtime and "
                    "NVIDIA_DRIVER_CAPABILITIES=utility, or pass --nvml-library"
                  : "Install NVIDIA's driver, or pass --nvml-library. To look around without a GPU, add --demo"};
    case DriverState::not_loaded:
      if (has_module(paths)) return examine_access(driver, paths);
      return {
          problem, "The driver is not loaded", driver.detail,
          "Run `modprobe nvidia`. If that fails, `dmesg` says why: Secure Boot and a new kernel are the usual causes"};
    case DriverState::version_mismatch:
      return {problem, "Version mismatch between the library and the kernel module",
              std::string(cut(driver.detail, "; reload").first),
              "Reboot, or reload the module under `gpumeter release`"};
    case DriverState::denied:
      return examine_access(driver, paths);
    case DriverState::released:
      return {note, "The driver is released, so it was left alone", "", "Run `gpumeter resume`"};
    case DriverState::asleep:
      return {note, "The GPU is asleep, so it was left alone", "power/runtime_status in sysfs says suspended",
              "Run this again while a program uses the GPU"};
    case DriverState::starting:
    case DriverState::stalled:
      return {problem, "The driver does not answer", driver.detail,
              "If it is only slow, raise --timeout and run nvidia-persistenced. Otherwise look for XID 119 in `dmesg`, "
              "and reboot"};
    default:
      return {problem, "The driver cannot be read", driver.detail,
              "See whether nvidia-smi works. If it does, please report this"};
  }
}

}  // namespace

Findings examine_driver(const DriverStatus& driver, const Paths& paths) {
  Findings findings{examine_state(driver, paths)};
  if (driver.state == DriverState::ok && driver.gpu_count == 0)
    findings.push_back(
        {problem, "The driver has no GPUs for this process", "nvmlDeviceGetCount_v2 answered 0",
         "Give a container its GPUs, as with NVIDIA_VISIBLE_DEVICES=all. On a host, see `lspci -k -d 10de:`"});
  return findings;
}

Finding examine_kernel_log(const Snapshot& snapshot) {
  if (snapshot.kernel_log_problem.empty()) return {ok, "The kernel's log is readable"};
  return {note, "Without the kernel's log, XIDs 79, 119 and 120 are missed, and no XID is tied to a workload",
          snapshot.kernel_log_problem, "Run as root or with CAP_SYSLOG, and give a container /dev/kmsg"};
}

}  // namespace gpumeter::checks

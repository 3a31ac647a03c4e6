#pragma once

#include <memory>
#include <string>

#include "agent/config.hpp"
#include "base/files.hpp"
#include "base/result.hpp"

namespace gpumeter {

/// The flags of every command that reads a driver.
struct HostOptions {
  std::string demo;  ///< the simulator's scenario; empty for a real driver
  std::string library;
  std::string rootfs, procfs, sysfs, runtime;  ///< empty where the flag was not given
  std::string mounted_procfs;                  ///< where a replaced tool's manifests put the host's /proc
  std::string x_display;                       ///< for nvidia-settings; empty to do without it
  bool no_gpm = false;
  owners::Config owners;
};

/// The machine to read: this one, or the simulator's, whose files live in `scratch`.
struct Host {
  AgentConfig config;
  std::unique_ptr<ScratchDirectory> scratch;
};

/// Where an agent of this user's keeps its state, and then where root's does.
std::vector<std::string> runtime_folders(const HostOptions& options);

Result<Host> choose_host(const HostOptions& options);

}  // namespace gpumeter

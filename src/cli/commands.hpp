#pragma once

#include <memory>
#include <string>
#include <vector>

#include "agent/config.hpp"
#include "base/files.hpp"
#include "base/result.hpp"

namespace gpumeter::cli {

/// The flags of every command that reads a driver.
struct HostOptions {
  std::string demo;  ///< the simulator's scenario; empty for a real driver
  std::string library;
  std::string rootfs, procfs, sysfs, runtime;  ///< empty where the flag was not given
  bool no_gpm = false;
};

/// The machine to read: this one, or the simulator's, whose files live in `scratch`.
struct Host {
  AgentConfig config;
  std::unique_ptr<ScratchDirectory> scratch;
};

Result<Host> choose_host(const HostOptions& options);

struct ServeOptions {
  HostOptions host;
  std::vector<std::string> addresses{"localhost:9400"};
  Seconds interval = 5;
  std::vector<std::string> metrics{"native"};
  bool pcie_sample = false;
  bool processes = false;
  std::size_t most_workloads = AgentConfig{}.most_workloads;
  std::size_t most_processes = 4096;
  owners::Config owners;
};

Result<> serve(const ServeOptions& options);

struct RecordOptions {
  HostOptions host;
  std::string file;
  Seconds duration = 10;
};

Result<> record(const RecordOptions& options);

}  // namespace gpumeter::cli

#pragma once

#include <algorithm>

#include "base/log.hpp"
#include "export/dcgm/options.hpp"
#include "export/site.hpp"
#include "push/options.hpp"
#include "serve/host.hpp"

namespace gpumeter {

constexpr Seconds shortest_interval = 0.1;
constexpr Seconds longest_interval = 3600;

/// Where the fields of the dcgm and tkestack vocabularies are listed.
struct CountersChoice {
  std::string file;  ///< empty for the default
  std::string map_namespace, map_name;
};

/// All that `serve` can be told, by its own flags or by a replaced tool's.
struct ServeOptions {
  HostOptions host;
  std::vector<std::string> addresses{"localhost:9400"};
  std::string web_config;
  bool systemd_socket = false;
  Site site;

  Seconds interval = 5;
  std::vector<std::string> metrics{"native"};
  bool pcie_sample = false;
  bool processes = false;
  std::size_t most_workloads = AgentConfig{}.most_workloads;
  std::size_t most_processes = 4096;

  dcgm::Options dcgm;
  CountersChoice counters;
  push::DogstatsdOptions dogstatsd;
  push::OtlpOptions otlp;

  log::Level log_level = log::Level::info;
  log::Format log_format = log::Format::text;

  bool serves(std::string_view vocabulary) const { return std::ranges::contains(metrics, vocabulary); }
  std::size_t most_process_series() const { return processes ? most_processes : 0; }
  bool has_counters() const { return serves("dcgm") || serves("tkestack"); }
};

}  // namespace gpumeter

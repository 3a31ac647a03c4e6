#pragma once

// The machine around the GPUs: its /proc, cgroups and other files. gpumeter reads them as it would a real host's.

#include <yaml-cpp/yaml.h>

#include <map>

#include "sim/world.hpp"

namespace gpumeter::sim {

/// Contents, by relative path.
using HostFiles = std::map<std::string, std::string>;

HostFiles parse_host(const YAML::Node& node, World& world);

/// Keeps a folder holding the files of the newest scenario.
class HostFolder {
 public:
  explicit HostFolder(std::string root) : root_(std::move(root)) {}

  /// Does nothing without a root.
  void hold(const HostFiles& files);

 private:
  std::string root_;
  std::string paths_;  // in one piece, since many small ones would pin the pages that the parser has freed
};

}  // namespace gpumeter::sim

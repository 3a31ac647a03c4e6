#pragma once

// The machine around the GPUs: its /proc, cgroups and other files. gpumeter reads them as it would a real host's.

#include <yaml-cpp/yaml.h>

#include "sim/world.hpp"

namespace gpumeter::sim {

void parse_host(const YAML::Node& node, World& world);

/// Makes the folder `root` hold `world`'s files, and no longer those that only `former` had.
void write_host(const std::string& root, const World& world, const World* former);

}  // namespace gpumeter::sim

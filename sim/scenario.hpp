#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/result.hpp"
#include "sim/host.hpp"

namespace gpumeter::sim {

/// Reads a built-in scenario by its name, or a file by its path, and has `host` hold its files.
Result<std::unique_ptr<World>> load_scenario(const std::string& name, HostFolder& host);

struct BuiltIn {
  std::string_view name;
  std::string_view text;
};

/// The files of sim/scenarios and sim/cards, which the build embeds.
std::span<const BuiltIn> built_in_scenarios();
std::span<const BuiltIn> built_in_cards();

}  // namespace gpumeter::sim

#pragma once

#include "compat/tool.hpp"

namespace gpumeter::compat {

using Settings = std::vector<std::pair<const Flag*, std::string>>;

struct Arguments {
  Settings settings{};
  std::vector<std::string> others{};  ///< which may be gpumeter's own flags
  bool help = false;
  bool version = false;
};

/// As Go reads them: any name takes one dash or two, and a switch takes a value only after "=".
Result<Arguments> read_arguments(std::span<const Flag> flags, std::span<const std::string> words);

/// Sets what the variables say, unless `settings` has their flag.
Result<> apply_variables(std::span<const Flag> flags, const Settings& settings, ServeOptions& options);
Result<> apply_settings(const Settings& settings, ServeOptions& options);

std::string help_for(const Tool& tool);

/// For a Setter.
Result<bool> to_switch(std::string_view text);
Result<std::uint64_t> to_positive(std::string_view text);

/// A number of `unit`s as the time between samples, brought within what `serve` takes.
Setter interval_in(Seconds unit);
Result<> set_address(ServeOptions& options, const std::string& address);

}  // namespace gpumeter::compat

#pragma once

// A replaced tool: its flags and variables, as ways to set the options of `serve`.

#include <functional>
#include <span>

#include "serve/options.hpp"

namespace gpumeter::compat {

using Setter = std::function<Result<>(ServeOptions& options, const std::string& value)>;

struct Flag {
  std::string_view names;  ///< separated by spaces; empty for a setting that is only a variable
  std::string variable;
  std::string_view value;  ///< its name in the help; empty for a switch
  std::string_view help;
  Setter set;  ///< empty for one that is accepted and ignored

  std::string_view name() const { return names.substr(0, names.find(' ')); }
};

struct Tool {
  std::string_view name;
  std::string_view about;
  void (*set_defaults)(ServeOptions& options);
  std::vector<Flag> (*flags)();
};

std::span<const Tool> tools();

/// Null if there is none of that name.
const Tool* find_tool(std::string_view name);

/// The flags of dcgm-exporter that shape its series, which `serve` has as --dcgm.NAME.
std::vector<Flag> dcgm_series_flags();

extern const Tool dcgm_exporter, tkestack_exporter, process_exporter, nvidia_exporter, nvlink_exporter;

}  // namespace gpumeter::compat

#include "compat/tool.hpp"

namespace gpumeter::compat {

std::span<const Tool> tools() {
  static const std::array all{dcgm_exporter, tkestack_exporter, process_exporter, nvidia_exporter, nvlink_exporter};
  return all;
}

const Tool* find_tool(std::string_view name) {
  const auto found = std::ranges::find(tools(), name, &Tool::name);
  return found == tools().end() ? nullptr : &*found;
}

}  // namespace gpumeter::compat

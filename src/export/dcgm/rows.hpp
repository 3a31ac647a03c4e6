#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpumeter::dcgm {

struct Row {
  unsigned line = 0;
  std::string name{};
  std::string type{};
  std::string help{};
};

/// The rows of a counters file, without comments and blank ones. A name and a type hold no separator, so the first two
/// end at any comma, semicolon or tab, and all the rest is the help.
std::vector<Row> split_rows(std::string_view text);

}  // namespace gpumeter::dcgm

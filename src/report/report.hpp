#pragma once

#include "views/credentials.hpp"

namespace gpumeter::report {

struct Options {
  std::string url;
  views::Access access;
  std::string token_file;
  Seconds timeout = 120;
  std::string since = "7d";
  std::string until = "now";
  std::vector<std::string> by{"workload"};  ///< of `grouping_names`
  std::vector<std::string> prices;
  std::vector<std::string> selection;  ///< each is LABEL=VALUE
  std::string node_label;
  std::string format = "table";
};

/// Checks the options, and returns what makes and prints the report.
Result<std::function<Result<>()>> prepare(const Options& options);

}  // namespace gpumeter::report

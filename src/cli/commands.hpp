#pragma once

#include <string>

#include "serve/host.hpp"

namespace gpumeter::cli {

struct RecordOptions {
  HostOptions host;
  std::string file;
  Seconds duration = 10;
};

Result<> record(const RecordOptions& options);

}  // namespace gpumeter::cli

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "export/datadog/names.hpp"

namespace gpumeter::push {

struct DogstatsdOptions {
  std::optional<std::string> url;  ///< nothing for off; empty to follow Datadog's variables
  Seconds interval = 15;
  datadog::Names names = datadog::Names::original;
  std::vector<std::string> tags;
};

struct OtlpOptions {
  std::optional<std::string> url;  ///< likewise, with OpenTelemetry's
  std::optional<Seconds> interval;
};

}  // namespace gpumeter::push

#pragma once

// What gpustat shows, in its units. Its texts are as they came, and so untrusted.

#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <vector>

#include "compat/gpustat/options.hpp"

namespace gpumeter::compat::as_gpustat {

using Figure = std::optional<std::int64_t>;

struct ProcessRow {
  Figure pid{};
  std::string user = "?";
  std::vector<std::string> words{"?"};  ///< its command line; never empty
  Figure gpu_mebibytes{};
  std::optional<double> cpu_percent{};  ///< to one decimal; 100 is one core
  Figure resident_bytes{};

  /// The first word without its folders.
  std::string_view command() const { return std::string_view(words.front()).substr(words.front().rfind('/') + 1); }
};

struct GpuRow {
  unsigned index = 0;
  std::string name{};  ///< or why it is not `up`; empty if it is unknown
  bool up = false;
  std::string uuid{};
  Figure celsius{};
  Figure fan_percent{};
  Figure percent{};
  Figure encoder_percent{};
  Figure decoder_percent{};
  Figure watts{};
  Figure limit_watts{};
  Figure used_mebibytes{};
  Figure total_mebibytes{};
  std::optional<std::vector<ProcessRow>> processes{};
};

struct Report {
  std::string host{};
  std::string driver_version{};
  std::tm local_time{};
  long microseconds = 0;
  std::vector<GpuRow> gpus{};
  std::vector<std::string> gaps{};  ///< why each unknown value is unknown
};

/// Each line ends in `line_end`.
std::string table_of(const Report& report, const Options& options, bool colour, std::string_view line_end);

std::string json_of(const Report& report);

}  // namespace gpumeter::compat::as_gpustat

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/result.hpp"

namespace gpumeter::compat::as_gpustat {

struct Options {
  enum class Request : std::uint8_t { report, help, version };

  Request request = Request::report;
  std::optional<std::string> ids{};  ///< as typed, since gpustat takes a bad one for a failure and not for misuse
  bool json = false;
  bool debug = false;
  Seconds interval = 0;  ///< 0 to show one report
  Seconds timeout = 20;  ///< a host with many GPUs and no persistence daemon takes up to 15 s to start them

  std::optional<bool> colour{};
  std::optional<unsigned> name_width{};
  bool header = true;
  bool fan = false;
  bool encoder = false;
  bool decoder = false;
  bool power = false;
  bool power_limit = false;

  bool processes = true;
  bool user = false;
  bool command = false;
  bool pid = false;
  bool full_command = false;

  std::vector<std::string> others{};  ///< which may be gpumeter's own flags

  bool lists_processes() const { return json || processes; }
  bool shows_users() const { return json || user || !command; }
  bool shows_commands() const { return json || command || full_command; }
  bool shows_cpu() const { return json || full_command; }
};

/// Reads the flags as Python's argparse does. Call it before any thread starts.
Result<Options> read_options(std::span<const std::string> words);

/// The indexes that --id lists, in its order; none without that flag.
Result<std::vector<unsigned>> chosen_indexes(const Options& options);

std::string_view help();

}  // namespace gpumeter::compat::as_gpustat

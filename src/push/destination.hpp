#pragma once

#include <memory>

#include "base/result.hpp"
#include "model/needs.hpp"
#include "model/snapshot.hpp"
#include "push/options.hpp"

namespace gpumeter::push {

struct Outcome {
  std::string problem{};  ///< empty if all was taken. It has nothing that varies, so that it is logged once
  std::string detail{};
  std::uint64_t dropped = 0;
  Seconds retry_at = never;  ///< on the steady clock
};

/// Somewhere to push to. Once it is pushed to, one thread has it to itself.
class Destination {
 public:
  struct Plan {
    std::string_view name;
    std::string where;  ///< fit for the log
    Seconds interval;
  };

  explicit Destination(Plan given) : plan(std::move(given)) {}
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  virtual ~Destination() = default;

  virtual void add_needs(Needs& needs) const = 0;

  /// Sends `snapshot`, unless that is null, and whatever is due again. Nothing if it neither tried nor dropped any.
  virtual std::optional<Outcome> push(const Snapshot* snapshot) = 0;

  /// The agent is ending, so whatever may be sent again is due now.
  virtual void hurry() {}

  const Plan plan;
};

struct SeriesLimits {
  std::size_t processes;         ///< for the checks, which always have series for each pid
  std::size_t native_processes;  ///< 0 for none
};

Result<std::unique_ptr<Destination>> to_dogstatsd(const DogstatsdOptions& options, SeriesLimits limits);

/// Null if OpenTelemetry's variables turn metrics off. `node` may be empty.
Result<std::unique_ptr<Destination>> to_otlp(const OtlpOptions& options, SeriesLimits limits, const std::string& node);

}  // namespace gpumeter::push

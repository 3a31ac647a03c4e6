#pragma once

// The words in which a subject (power, memory, NVLink and so on) says how its readings are taken.

#include <functional>
#include <vector>

#include "model/scale.hpp"
#include "probe/gpu.hpp"

namespace gpumeter::probe {

enum class Cadence : std::uint8_t {
  every_round,     ///< each interval, and with a ledger at least every 10 s: what that adds up
  every_interval,  ///< load, sensors and traffic
  every_minute,    ///< limits and error counts; also straight after an event
  once,
};
using enum Cadence;

/// One way to get a number: a field, which is batched with the others, or a call.
/// `item` is the fan or link in a row that has several, and 0 otherwise.
struct Way {
  Value (*call)(Gpu& gpu, unsigned item) = nullptr;
  Scale scale{};
  unsigned field = 0;
  unsigned scope = 0;  ///< the item is added to it
};

constexpr Way field(unsigned id, Scale scale = {}, unsigned scope = 0) { return {nullptr, scale, id, scope}; }

template <Fn F, unsigned... Arguments>
constexpr Way call(Scale scale = {}) {
  return {[](Gpu& gpu, unsigned) { return value_of(gpu.get<F>(Arguments...)); }, scale};
}

template <Fn F, auto Member>
constexpr Way member(Scale scale = {}) {
  return {[](Gpu& gpu, unsigned) { return value_of(gpu.get<F>(), Member); }, scale};
}

/// A call whose first argument is the item.
template <Fn F, unsigned... Arguments>
constexpr Way call_each(Scale scale = {}) {
  return {[](Gpu& gpu, unsigned item) { return value_of(gpu.get<F>(item, Arguments...)); }, scale};
}

/// A reading that is one number from the driver, or one for each of `items` positions on its first axis.
struct Row {
  Slot slot;
  Cadence cadence;
  std::vector<Way> ways;  ///< the first that the driver supports is used from then on
  unsigned items = 1;
};

/// Readings that come from one reply, or need state or each other. Groups run in order, after the rows.
struct Group {
  std::vector<Reading> gives;
  Cadence cadence;
  /// Sets the readings. If it returns an absence, all of them get that.
  std::function<Absence(Gpu&)> read;
  std::vector<Reading> needs{};
};

/// What is unsupported is tried again after this long, in case the driver has changed its mind.
constexpr Seconds retry_unsupported = 600;

/// Remembers that the driver does not support one call of a group, as the schedule does for whole groups and rows.
class Refusal {
 public:
  void note(Return code) {
    if (code == Return::not_supported || code == Return::function_not_found) until_ = steady_now() + retry_unsupported;
  }
  bool holds() const { return until_ > 0 && steady_now() < until_; }

 private:
  Seconds until_ = 0;
};

struct Subject {
  std::vector<Row> rows{};
  std::vector<Group> groups{};
};

/// How fast each part of `count` rises, as `rate`. A read that comes sooner than `least_span` leaves that as it was.
Group rate_of(Reading count, Reading rate, Cadence cadence, Seconds least_span);

Subject modes(Gpu& gpu);
Subject inventory(Gpu& gpu);
Subject mig(Gpu& gpu);
Subject load(Gpu& gpu);
Subject recent(Gpu& gpu);
Subject gpm(Gpu& gpu);
Subject processes(Gpu& gpu);
Subject memory(Gpu& gpu);
Subject heat(Gpu& gpu);
Subject power(Gpu& gpu);
Subject clocks(Gpu& gpu);
Subject pcie(Gpu& gpu);
Subject nvlink(Gpu& gpu);
Subject fabric(Gpu& gpu);
Subject memory_errors(Gpu& gpu);

}  // namespace gpumeter::probe

#pragma once

// What one question was answered, round after round, and how that is written in a scenario.

#include <yaml-cpp/emitter.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "nvml/members.hpp"
#include "probe/caller.hpp"

namespace gpumeter::probe {

/// A number over time, a text, or a list of tapes.
struct Tape {
  std::vector<double> numbers{};
  std::optional<std::string> text{};
  std::vector<Tape> items{};

  template <class T>
  void append(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      numbers.push_back(static_cast<double>(value));
    } else if constexpr (std::is_same_v<T, std::string>) {
      text = value;
    } else if constexpr (requires { requires sizeof(typename T::value_type) == 1; }) {
      text = text_of({reinterpret_cast<const char*>(value.data()), value.size()});
    } else if constexpr (requires { std::tuple_size<T>::value; }) {
      std::size_t index = 0;
      std::apply([&](const auto&... member) { (item(index++).append(member), ...); }, value);
    } else {
      nvml::for_each_member(value, [&](const auto& member, std::size_t index) { item(index).append(member); });
    }
  }

  Tape& item(std::size_t index);
};

struct Track {
  Tape tape{};
  Return code = Return::success;  ///< of the first round, after which a question that failed is not asked again
  bool explicit_refusal = false;  ///< written even if NOT_SUPPORTED, for calls that the simulator answers by default
  bool untouched = false;
  bool counter = false;  ///< saved as its rate, so that it keeps rising when the replay repeats
  std::optional<nvml::ValueType> type{};
  std::optional<Seconds> step{};  ///< where the numbers are not one per round
};

using Tracks = std::map<std::string, Track>;

void emit(YAML::Emitter& out, const Tape& tape, Seconds step, bool counter = false);

/// Leaves out what is NOT_SUPPORTED, which is what the simulator answers to anything that it was not given.
void emit(YAML::Emitter& out, const Tracks& tracks, Seconds round);

}  // namespace gpumeter::probe

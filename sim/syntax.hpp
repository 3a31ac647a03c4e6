#pragma once

// The values of a scenario file. Each function throws a YAML::Exception that carries the line.

#include <yaml-cpp/yaml.h>

#include <initializer_list>
#include <string_view>

#include "sim/world.hpp"

namespace gpumeter::sim {

[[noreturn]] void reject(const YAML::Node& where, const std::string& why);

/// Refuses anything but a map with only these keys, so that a slip of the pen is not silently ignored.
void expect_keys(const YAML::Node& node, std::initializer_list<std::string_view> keys);

/// The items of `map[key]`; none if the key is missing.
std::vector<YAML::Node> items(const YAML::Node& map, const char* key);

template <class T>
T optional_value(const YAML::Node& map, const char* key, const T& otherwise) {
  return map[key] ? map[key].as<T>() : otherwise;
}

/// Zero if `node` is missing.
Signal parse_signal(const YAML::Node& node);
Return parse_return(const YAML::Node& node);
std::shared_ptr<const Answer> parse_answer(const YAML::Node& node);

/// "ClockInfo 1" or "field 138 0-17", with ranges expanded. With `any_version`, "MemoryInfo" includes "MemoryInfo_v2".
std::vector<Question> parse_questions(const YAML::Node& node, bool any_version = false);
void parse_answers(const YAML::Node& node, Answers& into);

/// Call before reading a scenario. Aliases can make a small file stand for a huge one, so the values are counted.
void reset_value_budget();

}  // namespace gpumeter::sim

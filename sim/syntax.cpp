#include "sim/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "base/text.hpp"

namespace gpumeter::sim {
namespace {

constexpr int deepest_list = 4;
constexpr unsigned largest_argument = 999;
constexpr long most_values = 2'000'000;

thread_local long values_left = most_values;

void spend(const YAML::Node& where, std::size_t values = 1) {
  values_left -= static_cast<long>(values);
  if (values_left < 0) reject(where, fmt::format("the scenario has more than {} values", most_values));
}

double positive(const YAML::Node& map, const char* key, double otherwise) {
  const double value = optional_value(map, key, otherwise);
  if (!std::isfinite(value) || value < 1e-3) reject(map, fmt::format("`{}` must be at least 0.001", key));
  return value;
}

Signal parse_moving(const YAML::Node& node, bool may_count) {
  spend(node);
  if (!node.IsMap()) return {node.as<double>()};
  expect_keys(node, {"idle", "busy", "above", "mean", "swing", "period", "phase", "steps", "every", "from", "rate",
                     "processes_plus"});
  Signal signal;
  for (const char* constant : {"idle", "mean", "from", "processes_plus"})
    signal.base += optional_value(node, constant, 0.0);
  const double rise = node["busy"] ? node["busy"].as<double>() - optional_value(node, "idle", 0.0) : 0;
  if (node["above"] && !may_count) reject(node, "a rate cannot have `above`");
  signal.threshold = optional_value(node, "above", 0.0);
  signal.jump = node["above"] ? rise : 0;
  signal.per_load = node["above"] ? 0 : rise / 100;
  signal.plus_processes = node["processes_plus"].IsDefined();
  signal.swing = optional_value(node, "swing", 0.0);
  signal.period = positive(node, "period", 60);
  signal.phase = optional_value(node, "phase", 0.0);
  signal.step = positive(node, "every", 1);
  if (const YAML::Node steps = node["steps"]) {
    spend(node, steps.size());
    if (steps.size() == 0) reject(node, "`steps` must be a list of numbers");
    signal.set_steps(steps.as<std::vector<double>>());
  }
  if (node["rate"]) {
    if (!may_count) reject(node, "a rate cannot have a rate");
    signal.rate = std::make_shared<Signal>(parse_moving(node["rate"], false));
  }
  return signal;
}

Cell parse_cell(const YAML::Node& node, int depth) {
  spend(node);
  Cell cell;
  double number = 0;
  if (node.IsSequence()) {
    if (depth >= deepest_list) reject(node, fmt::format("lists nest {} deep at most", deepest_list));
    for (const YAML::Node& item : node) cell.items.push_back(parse_cell(item, depth + 1));
  } else if (node.IsMap()) {
    cell.number = parse_moving(node, true);
  } else if (node.Tag() == "tag:yaml.org,2002:binary") {
    const auto bytes = YAML::DecodeBase64(node.Scalar());
    cell.text.assign(bytes.begin(), bytes.end());
  } else {
    cell.text = node.Scalar();
    if (YAML::convert<double>::decode(node, number)) cell.number.base = number;
  }
  return cell;
}

std::vector<unsigned> topics_named(std::string_view name, bool any_version) {
  if (name == "field") return {Question::field};
  if (name == "gpm") return {Question::gpm};
  if (name == "Memory") return {Question::memory};
  std::vector<unsigned> topics;
  for (unsigned topic = 0; topic < nvml::function_count; ++topic) {
    const auto known = nvml::short_name_of(static_cast<Fn>(topic));
    if (known == name || (any_version && cut(known, "_v").first == name)) topics.push_back(topic);
  }
  return topics;
}

}  // namespace

void reset_value_budget() { values_left = most_values; }

void reject(const YAML::Node& where, const std::string& why) { throw YAML::Exception(where.Mark(), why); }

void expect_keys(const YAML::Node& node, std::initializer_list<std::string_view> keys) {
  spend(node);
  if (!node.IsMap()) reject(node, fmt::format("expected a map with any of: {}", fmt::join(keys, ", ")));
  for (const auto& entry : node) {
    if (!std::ranges::contains(keys, entry.first.Scalar())) {
      reject(entry.first, fmt::format("unknown key `{}`; expected {}", entry.first.Scalar(), fmt::join(keys, ", ")));
    }
  }
}

std::vector<YAML::Node> items(const YAML::Node& map, const char* key) {
  const YAML::Node list = map[key];
  if (!list || list.IsNull()) return {};
  if (!list.IsSequence()) reject(list, fmt::format("`{}` must be a list", key));
  spend(list, list.size());
  return {list.begin(), list.end()};
}

Signal parse_signal(const YAML::Node& node) { return node ? parse_moving(node, false) : Signal{}; }

Return parse_return(const YAML::Node& node) {
  const auto code = nvml::return_named(node.Scalar());
  if (!code) reject(node, fmt::format("`{}` is not one of NVML's return codes, such as GPU_IS_LOST", node.Scalar()));
  return *code;
}

std::shared_ptr<const Answer> parse_answer(const YAML::Node& node) {
  auto answer = std::make_shared<Answer>();
  const bool bare_word = node.IsScalar() && node.Tag() == "?";
  if (bare_word && node.Scalar() == "UNTOUCHED") {
    answer->untouched = true;
  } else if (bare_word && nvml::return_named(node.Scalar())) {
    answer->code = parse_return(node);
  } else if (node.IsMap() && node["type"]) {
    expect_keys(node, {"type", "value"});
    if (!node["value"]) reject(node, "`type` needs a `value`");
    answer->type = static_cast<nvml::ValueType>(node["type"].as<unsigned>());
    answer->cell = parse_cell(node["value"], 0);
  } else {
    answer->cell = parse_cell(node, 0);
  }
  return answer;
}

std::vector<Question> parse_questions(const YAML::Node& node, bool any_version) {
  auto words = split(node.Scalar(), ' ');
  std::erase(words, "");
  std::vector<Question> questions;
  for (const unsigned topic : topics_named(words.empty() ? "" : words.front(), any_version))
    questions.push_back({topic});
  if (questions.empty() || words.size() > 4) {
    reject(node, fmt::format("`{}` is not a call; write its NVML name without nvmlDeviceGet, then its arguments",
                             node.Scalar()));
  }
  for (const std::string_view word : std::span(words).subspan(1)) {
    const auto [low, high] = cut(word, "-");
    const auto first = parse_number<unsigned>(low);
    const auto last = high.empty() ? first : parse_number<unsigned>(high);
    if (!first || !last || *last < *first || *last > largest_argument) {
      reject(node, fmt::format("`{}` is not a number or a range up to {}", word, largest_argument));
    }
    spend(node, questions.size() * (*last - *first + 1));
    for (Question question : std::exchange(questions, {})) {
      const unsigned place = question.argument_count++;
      for (unsigned value = *first; value <= *last; ++value) {
        question.arguments.at(place) = value;
        questions.push_back(question);
      }
    }
  }
  return questions;
}

void parse_answers(const YAML::Node& node, Answers& into) {
  if (!node || node.IsNull()) return;
  if (!node.IsMap()) reject(node, "`answers` must map calls to what they answer");
  for (const auto& entry : node) {
    const auto answer = parse_answer(entry.second);
    for (const Question& question : parse_questions(entry.first)) into[question.key()] = answer;
  }
}

}  // namespace gpumeter::sim

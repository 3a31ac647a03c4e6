#include "probe/record/tape.hpp"

#include <yaml-cpp/emittermanip.h>

#include <algorithm>

namespace gpumeter::probe {
namespace {

std::string spell(double number) { return fmt::format("{}", number); }

void emit_steps(YAML::Emitter& out, const std::vector<double>& numbers, Seconds step) {
  if (std::ranges::adjacent_find(numbers, std::not_equal_to{}) == numbers.end()) {
    out << spell(numbers.empty() ? 0 : numbers.front());
    return;
  }
  out << YAML::Flow << YAML::BeginMap << "steps" << YAML::BeginSeq;
  for (const double number : numbers) out << spell(number);
  out << YAML::EndSeq << "every" << fmt::format("{:.4f}", std::max(step, 0.001)) << YAML::EndMap;
}

}  // namespace

Tape& Tape::item(std::size_t index) {
  if (items.size() <= index) items.resize(index + 1);
  return items[index];
}

void emit(YAML::Emitter& out, const Tape& tape, Seconds step, bool counter) {
  if (tape.text) {
    out << YAML::DoubleQuoted << *tape.text;
  } else if (!tape.items.empty()) {
    out << YAML::Flow << YAML::BeginSeq;
    for (const Tape& item : tape.items) emit(out, item, step, counter);
    out << YAML::EndSeq;
  } else if (counter && !tape.numbers.empty() && tape.numbers.back() > tape.numbers.front()) {
    std::vector<double> rates;
    for (std::size_t i = 1; i < tape.numbers.size(); ++i) {
      rates.push_back(std::round(std::max(tape.numbers[i] - tape.numbers[i - 1], 0.0) / step));
    }
    out << YAML::Flow << YAML::BeginMap << "from" << spell(tape.numbers.front()) << "rate";
    emit_steps(out, rates, step);
    out << YAML::EndMap;
  } else {
    emit_steps(out, tape.numbers, step);
  }
}

void emit(YAML::Emitter& out, const Tracks& tracks, Seconds round) {
  out << YAML::BeginMap;
  for (const auto& [question, track] : tracks) {
    if (track.code == Return::not_supported && !track.explicit_refusal) continue;
    out << question;
    if (track.untouched || track.code != Return::success) {
      out << std::string(track.untouched ? "UNTOUCHED" : nvml::name_of(track.code));
      continue;
    }
    if (track.type) out << YAML::Flow << YAML::BeginMap << "type" << static_cast<unsigned>(*track.type) << "value";
    emit(out, track.tape, track.step.value_or(round), track.counter);
    if (track.type) out << YAML::EndMap;
  }
  out << YAML::EndMap;
}

}  // namespace gpumeter::probe

#include "sim/world.hpp"

#include <algorithm>

namespace gpumeter::sim {

std::uint64_t Question::key() const {
  std::uint64_t key = topic;
  for (const unsigned argument : arguments) key = (key << 16U) | std::min(argument, 0xFFFFU);
  return key;
}

bool Question::covers(const Question& asked) const {
  return topic == asked.topic &&
         std::equal(arguments.begin(), arguments.begin() + argument_count, asked.arguments.begin());
}

const Cell& Cell::operator[](std::size_t index) const {
  static const Cell nothing;
  if (items.empty()) return index == 0 ? *this : nothing;
  return index < items.size() ? items[index] : nothing;
}

const Answer* Device::find(const Question& question) const {
  const std::uint64_t key = question.key();
  for (const Answers* answers : {&own, card.get()}) {
    if (answers == nullptr) continue;
    if (const auto found = answers->find(key); found != answers->end()) return found->second.get();
  }
  return nullptr;
}

Moment Device::moment(Seconds time) const {
  const Moment clock{time};
  Moment now{time, load.at(clock), load.integral(clock) + load_carried};
  for (const Process& process : processes) {
    now.load += process.sm.at(clock);
    now.load_integral += process.sm.integral(clock);
    if (process.compute || process.graphics || process.mps) now.process_memory += process.memory.at(clock);
  }
  for (const Device& slice : slices) {
    const Moment part = slice.moment(time);
    now.load += part.load * slice.weight;
    now.load_integral += part.load_integral * slice.weight;
    now.process_memory += part.process_memory;
  }
  return now;
}

bool Fault::applies(const Device* device, const Question& asked) const {
  if (gpu && (device == nullptr || device->position != *gpu)) return false;
  // A fault on every call strikes a batch of fields as a whole, not each field again.
  if (calls.empty()) return asked.topic < nvml::function_count;
  return std::ranges::any_of(calls, [&](const Question& call) { return call.covers(asked); });
}

const Device* World::find(const void* handle) const {
  const auto found = by_handle.find(reinterpret_cast<std::uintptr_t>(handle));
  return found == by_handle.end() ? nullptr : found->second;
}

}  // namespace gpumeter::sim

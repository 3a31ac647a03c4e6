#pragma once

#include <expected>
#include <memory>
#include <optional>

#include "sim/world.hpp"

#define NVML_EXPORT extern "C" __attribute__((visibility("default")))

namespace gpumeter::sim {

/// One call into the simulator. Making it counts the call, checks the session and the handle, and suffers the faults.
class Call {
 public:
  /// A call to the driver itself.
  explicit Call(const Question& question) : Call(question, nullptr, false) {}
  Call(const Question& question, const void* handle) : Call(question, handle, true) {}

  /// The call returns `status()` at once unless this is true.
  explicit operator bool() const { return status_ == Return::success; }
  Return status() const { return status_; }

  const World& world() const { return *world_; }
  const Device& device() const { return *device_; }
  Moment moment_at(Seconds wall) const { return device_->moment(world_->time_at(wall)); }
  const Moment& now();

  /// What the scenario answers to the call itself, or to a field or metric that is asked within it.
  std::expected<const Answer*, Return> answer() const { return look_up(question_); }
  std::expected<const Answer*, Return> ask(const Question& part);

  /// Suffers the faults of `other` as well, as when the call attaches that GPU.
  Return reach(const Device& other);

 private:
  Call(const Question& question, const void* handle, bool has_handle);
  Return resolve(const void* handle, bool has_handle);
  Return suffer(const Question& question, bool only_this_gpu = false) const;
  std::expected<const Answer*, Return> look_up(const Question& question) const;

  Question question_;
  std::shared_ptr<const World> world_;
  const Device* device_ = nullptr;
  std::optional<Moment> now_;
  Return status_;
};

/// A number as the driver would store it: rounded, and at its type's limit if it is beyond that.
template <class Number>
Number stored(double value) {
  using Limits = std::numeric_limits<Number>;
  if (value >= static_cast<double>(Limits::max())) return Limits::max();
  return value > static_cast<double>(Limits::lowest()) ? static_cast<Number>(__builtin_round(value)) : Limits::lowest();
}

nvml::RawValue encode(double value, nvml::ValueType type);

/// Copies text for a caller that gave the size of its buffer.
Return copy_text(std::string_view text, char* buffer, unsigned size);

}  // namespace gpumeter::sim

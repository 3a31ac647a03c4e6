#include "sim/call.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <csignal>
#include <thread>

#include "sim/costs.hpp"
#include "sim/driver.hpp"

namespace gpumeter::sim {
namespace {

bool is_one_of(const Question& question, std::initializer_list<Fn> functions) {
  return std::ranges::any_of(functions, [&](Fn function) { return question.topic == static_cast<unsigned>(function); });
}

/// What a GPU stops answering once it is sliced.
bool lost_to_mig(const Question& question) {
  using enum Fn;
  const unsigned first = question.arguments[0];
  if (question.topic == Question::field) return first >= nvml::fi_remapped_corrected && first <= nvml::fi_remap_failed;
  if (is_one_of(question, {samples})) return first != nvml::power_samples;
  return is_one_of(question, {utilization, encoder_utilization, decoder_utilization, jpeg_utilization, ofa_utilization,
                              process_utilization, remapped_rows});
}

bool needs_privilege(const Question& question, const Device& device) {
  const bool process_list = question.topic >= static_cast<unsigned>(Fn::compute_processes_v1) &&
                            question.topic <= static_cast<unsigned>(Fn::mps_processes_v3);
  const bool whole_gpu_use = process_list || is_one_of(question, {Fn::memory, Fn::memory_v1, Fn::bar1});
  return is_one_of(question, {Fn::sram_status}) || (device.mig_enabled && whole_gpu_use);
}

/// The thread stays in the call, deaf to signals that it handles, until the fault is taken out of the scenario.
void hang(const Device* device, const Question& question) {
  const auto holds = [&](const Fault& fault) { return fault.hang && fault.applies(device, question); };
  while (std::ranges::any_of(std::shared_ptr(current_world())->faults, holds)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

}  // namespace

Call::Call(const Question& question, const void* handle, bool has_handle)
    : question_(question), world_(current_world()), status_(resolve(handle, has_handle)) {}

Return Call::resolve(const void* handle, bool has_handle) {
  count_call(question_);
  if (!world_) return Return::driver_not_loaded;
  const bool starts_or_ends = is_one_of(question_, {Fn::init, Fn::init_with_flags, Fn::shutdown});
  if (!starts_or_ends && !is_initialised(*world_)) return Return::uninitialized;
  device_ = has_handle ? world_->find(handle) : &world_->driver;
  if (device_ == nullptr) return kind_of(handle) == HandleKind::gpu ? Return::gpu_is_lost : Return::invalid_argument;
  if (const Return fault = suffer(question_); fault != Return::success) return fault;
  if (device_->mig_enabled && lost_to_mig(question_)) return Return::not_supported;
  const Answer* given = device_->find(question_);
  if (given != nullptr && given->code != Return::success) return given->code;
  return !world_->privileged && needs_privilege(question_, *device_) ? Return::no_permission : Return::success;
}

Return Call::suffer(const Question& question, bool only_this_gpu) const {
  const Device* subject = device_ == &world_->driver ? nullptr : device_;
  for (const Fault& fault : world_->faults) {
    if (!fault.applies(subject, question) || (only_this_gpu && !fault.gpu)) continue;
    if (fault.crash) static_cast<void>(raise(SIGSEGV));
    if (fault.hang) hang(subject, question);
    if (fault.delay > 0) std::this_thread::sleep_for(as_duration(fault.delay));
    if (fault.error != Return::success) return fault.error;
  }
  return Return::success;
}

Return Call::reach(const Device& other) {
  device_ = &other;
  return suffer(question_, true);
}

const Moment& Call::now() {
  // Adding up every process's load costs more than a cheap call to a real driver, so a burst of calls shares one sum.
  constexpr Seconds burst = 0.001;
  thread_local struct {
    std::uintptr_t handle = 0;
    Seconds wall = 0;
    Moment moment;
  } last;
  if (!now_) {
    const Seconds wall = wall_now();
    if (last.handle != device_->handle || std::abs(wall - last.wall) > burst)
      last = {device_->handle, wall, moment_at(wall)};
    now_ = last.moment;
  }
  return *now_;
}

std::expected<const Answer*, Return> Call::ask(const Question& part) {
  count_call(part);
  if (const Return fault = suffer(part); fault != Return::success) return std::unexpected(fault);
  if (device_->mig_enabled && lost_to_mig(part)) return std::unexpected(Return::not_supported);
  return look_up(part);
}

std::expected<const Answer*, Return> Call::look_up(const Question& question) const {
  const Answer* answer = device_->find(question);
  for (const Fault& fault : world_->faults) {
    if (fault.answer && fault.applies(device_, question)) answer = fault.answer.get();
  }
  if (answer == nullptr) return std::unexpected(Return::not_supported);
  if (answer->code != Return::success) return std::unexpected(answer->code);
  return answer;
}

nvml::RawValue encode(double value, nvml::ValueType type) {
  // A real driver leaves whatever was there in the bytes of the union that a narrow type does not use.
  constexpr nvml::RawValue leftover = 0x5A5A5A5A00000000;
  switch (type) {
    case nvml::ValueType::real:
      return std::bit_cast<nvml::RawValue>(value);
    case nvml::ValueType::unsigned_int:
      return leftover | stored<unsigned>(value);
    case nvml::ValueType::signed_int:
      return leftover | static_cast<unsigned>(stored<int>(value));
    case nvml::ValueType::unsigned_short:
      return leftover | stored<unsigned short>(value);
    case nvml::ValueType::signed_long_long:
      return static_cast<nvml::RawValue>(stored<long long>(value));
    default:
      return stored<nvml::u64>(value);
  }
}

Return copy_text(std::string_view text, char* buffer, unsigned size) {
  if (buffer == nullptr) return Return::invalid_argument;
  if (text.size() >= size) return Return::insufficient_size;
  buffer[text.copy(buffer, text.size())] = '\0';
  return Return::success;
}

}  // namespace gpumeter::sim

#pragma once

#include <array>
#include <optional>
#include <string>

#include "base/result.hpp"
#include "nvml/functions.hpp"

namespace gpumeter::nvml {

/// A loaded libnvidia-ml. It is never unloaded: the probe ends instead.
class Library {
 public:
  /// Loads `path` if one is given. Otherwise asks the loader, then tries the usual folders below `rootfs`.
  static Result<Library> load(const std::string& path, const std::string& rootfs);

  /// Null where this driver lacks the function.
  template <Fn F>
  typename Signature<F>::Function* find() const {
    return reinterpret_cast<typename Signature<F>::Function*>(functions_[static_cast<std::size_t>(F)]);
  }

  bool has(Fn function) const { return functions_.at(static_cast<std::size_t>(function)) != nullptr; }
  const std::string& path() const { return path_; }
  bool simulated() const { return simulator_problem_ != nullptr; }

  /// What is wrong with the simulator's scenario; empty for a sound one and for a real driver.
  std::string scenario_problem() const { return simulated() ? simulator_problem_() : ""; }

 private:
  Library(void* handle, std::string path);

  std::array<void*, function_count> functions_{};
  const char* (*simulator_problem_)() = nullptr;
  std::string path_;
};

}  // namespace gpumeter::nvml

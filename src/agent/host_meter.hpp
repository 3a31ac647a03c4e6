#pragma once

#include "model/snapshot.hpp"

namespace gpumeter {

/// The host's CPU and memory, from /proc.
class HostMeter {
 public:
  explicit HostMeter(std::string procfs) : procfs_(std::move(procfs)) {}

  /// The cores are known from the second call on, if that comes soon enough.
  const HostLoad& read(Seconds now);

 private:
  struct Ticks {
    double all = 0;
    double idle = 0;
  };

  std::string procfs_;
  std::map<unsigned, Ticks> ticks_;
  Seconds read_at_ = 0;
  HostLoad load_;
};

}  // namespace gpumeter

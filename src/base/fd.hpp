#pragma once

#include <poll.h>
#include <unistd.h>

#include <initializer_list>
#include <span>
#include <utility>

#include "base/clock.hpp"

namespace gpumeter {

/// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int number) : number_(number) {}
  Fd(Fd&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  Fd(const Fd&) = delete;
  Fd& operator=(const Fd&) = delete;
  ~Fd() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

/// Waits until one of `fds` is ready or the steady clock reaches `deadline`. Negative descriptors are skipped.
bool poll_until(std::span<pollfd> fds, Seconds deadline);
bool wait_readable(int fd, Seconds deadline);

/// Each process on a GPU takes one, as does each agent that is asked, and the usual soft limit is 1024.
void allow_all_descriptors();

/// Blocks `signals` in this thread and in those that it starts, and delivers them through the descriptor instead.
Fd signal_fd(std::initializer_list<int> signals);

}  // namespace gpumeter

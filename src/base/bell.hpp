#pragma once

#include <sys/eventfd.h>

#include "base/fd.hpp"

namespace gpumeter {

/// Wakes a thread that is in poll. The descriptor is readable from `ring` until `clear`.
class Bell {
 public:
  int fd() const { return fd_.get(); }
  void ring() const { eventfd_write(fd_.get(), 1); }
  void clear() const {
    eventfd_t count = 0;
    eventfd_read(fd_.get(), &count);
  }

 private:
  Fd fd_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
};

}  // namespace gpumeter

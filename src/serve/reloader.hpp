#pragma once

#include <memory>

#include "base/fd.hpp"
#include "serve/counters_source.hpp"

namespace gpumeter {

/// Loads the counters again after SIGHUP or a change to their file, at most once in 2 s. It has a thread of its own,
/// which is never joined, since a file system or an API server can hang.
class Reloader {
 public:
  /// `hangups` is a descriptor for SIGHUP.
  Reloader(CountersSource source, Fd hangups);

  /// Readable while `take` has something. A list that cannot be used is logged, and never gets here.
  int fd() const;
  std::optional<dcgm::Counters> take();

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace gpumeter

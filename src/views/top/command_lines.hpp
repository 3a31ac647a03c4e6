#pragma once

#include <memory>

#include "views/top/watched.hpp"

namespace gpumeter::views::tui {

/// The full command lines of this host's processes. Reading one blocks while its process is stuck in the driver, so a
/// thread does that.
class CommandLines {
 public:
  CommandLines();
  CommandLines(const CommandLines&) = delete;
  CommandLines& operator=(const CommandLines&) = delete;
  ~CommandLines();

  /// Starts on those that are new, and forgets those that have gone. It does nothing for another host.
  void follow(const HostView& host);

  /// The short name until the line is known, and for another host.
  std::string of(const HostView& host, const Process& process) const;

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace gpumeter::views::tui

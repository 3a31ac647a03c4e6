#pragma once

// Where the terminal views get their Snapshots: from agents, or else from the driver.

#include <functional>
#include <memory>

#include "model/snapshot.hpp"
#include "serve/host.hpp"
#include "views/credentials.hpp"

namespace gpumeter::views {

struct FeedOptions {
  HostOptions host;
  std::vector<std::string> agents;  ///< empty for this host
  bool direct = false;              ///< read the driver even if an agent runs here
  bool pcie_sample = false;
  std::optional<Seconds> timeout;
  Access access{};     ///< for agents that have a web configuration
  bool owners = true;  ///< false to ask no source of owners, where the driver is read
};

/// One host, as far as it is known. All text in it is untrusted.
struct HostView {
  std::string name;
  SnapshotPtr snapshot{};  ///< null until it has answered, and again while it does not
  std::string problem{};   ///< why there is none; empty while the first answer is awaited
  std::string procfs{};    ///< where its pids can be looked up; empty unless it is this host
  bool from_agent = false;
};

using Hosts = std::vector<HostView>;

/// This host, set to read all that the views show.
Result<Host> host_to_read(const FeedOptions& options);

/// Calls `show` once, as soon as all is known or the time is up.
Result<> look_once(const FeedOptions& options, const std::function<void(const Hosts&)>& show);

/// Keeps each host's view about a second old, on threads of its own.
class Feed {
 public:
  static Result<std::unique_ptr<Feed>> open(const FeedOptions& options);
  virtual ~Feed() = default;

  /// Readable while there is something that `take` has not returned yet.
  virtual int fd() const = 0;
  virtual Hosts take() = 0;
};

}  // namespace gpumeter::views

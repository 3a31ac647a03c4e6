#pragma once

#include "net/http_client.hpp"
#include "views/feed.hpp"

namespace gpumeter::views {

/// "HOST", "HOST:PORT", or either after http:// or https://.
Result<net::Server> parse_agent(std::string_view address);

/// With `watch`, the agent samples each second for a while.
Result<SnapshotPtr> ask_agent(net::Server server, bool watch, Seconds timeout);

/// The Snapshot of an agent that runs on this host; null if none has one. An agent on the simulator counts only where
/// --path.runtime points at it.
SnapshotPtr ask_local_agent(const HostOptions& options, bool watch);

}  // namespace gpumeter::views

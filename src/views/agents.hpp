#pragma once

#include "net/http_client.hpp"
#include "views/feed.hpp"

namespace gpumeter::views {

/// Each is "HOST", "HOST:PORT", or either after http:// or https://.
Result<std::vector<net::Server>> parse_agents(const FeedOptions& options);

/// With `watch`, the agent samples each second for a while.
Result<SnapshotPtr> ask_agent(const net::Server& server, bool watch, Seconds timeout);

/// The Snapshot of an agent that runs on this host; null if none has one or the flags rule it out. An agent on the
/// simulator counts only where --path.runtime points at it.
SnapshotPtr ask_local_agent(const FeedOptions& options, bool watch);

}  // namespace gpumeter::views

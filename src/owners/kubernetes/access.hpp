#pragma once

#include "net/http_client.hpp"
#include "owners/config.hpp"

namespace gpumeter::owners::kubernetes {

inline bool has_api(const Config& config) { return config.in_cluster || !config.kubeconfig.empty(); }

/// The API server and our credentials. They are read anew each time, since tokens and certificates rotate.
Result<net::Server> api_server(const Config& config);

/// The query that selects what belongs to this node.
std::string node_selector(const Config& config);

/// What an HTTP status from the API server means for someone who must fix it.
std::string explain_status(unsigned status, std::string_view resource);

}  // namespace gpumeter::owners::kubernetes

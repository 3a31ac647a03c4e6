#pragma once

#include "net/http_client.hpp"
#include "owners/config.hpp"

namespace gpumeter::owners::kubernetes {

inline bool has_api(const Config& config) { return config.needs.kubernetes_api && config.knows_api_server(); }

/// The API server and our credentials. They are read anew each time, since tokens and certificates rotate.
Result<net::Server> api_server(const Config& config);

/// The query that selects what belongs to this node. It may have to ask the API server which that is.
Result<std::string> node_selector(const Config& config);

/// What an HTTP status from the API server means for someone who must fix it.
std::string explain_status(unsigned status, std::string_view resource, std::string_view verbs = "list and watch");

}  // namespace gpumeter::owners::kubernetes

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "base/result.hpp"
#include "net/address.hpp"

namespace gpumeter::net {

/// Certificates and the key are PEM text.
struct Tls {
  std::string authority{};  ///< empty for the system's
  std::string certificate{};
  std::string key{};
  std::string server_name{};  ///< where it is not the host
  bool verify = true;
};

struct Server {
  std::string socket_path{};  ///< a Unix socket; or else
  HostPort address{};
  std::string path_prefix{};
  std::optional<Tls> tls{};
  std::string bearer_token{};
  bool accepts_gzip = false;  ///< the sink then gets the body as it was sent
  std::string user{};
  std::string password{};
};

/// "http://HOST[:PORT][/PATH]" or https. The path, as it is written, becomes the prefix. No failure quotes the URL.
Result<Server> parse_url(std::string_view url);

/// Takes each piece of a body as it arrives, starting with an empty one once the header has.
/// Failing ends the request with that failure.
using BodySink = std::function<Result<>(std::string_view piece)>;

/// One GET on a connection of its own, blocking until it is done or `timeout` has passed. Returns the status. Only the
/// body of a 200 goes to `sink`.
Result<unsigned> http_get(const Server& server, const std::string& target, Seconds timeout, const BodySink& sink);

using Headers = std::vector<std::pair<std::string, std::string>>;

struct Reply {
  unsigned status = 0;
  std::optional<Seconds> retry_after{};
};

/// Likewise one POST, but the body of any reply goes to `sink`.
Result<Reply> http_post(const Server& server, const std::string& target, const Headers& headers, std::string_view body,
                        Seconds timeout, const BodySink& sink);

/// For a value in a query or a path.
std::string percent_encoded(std::string_view text);

}  // namespace gpumeter::net

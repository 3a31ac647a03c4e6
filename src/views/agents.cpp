#include "views/agents.hpp"

#include "base/text.hpp"
#include "net/gzip.hpp"
#include "owners/json.hpp"
#include "serve/local_socket.hpp"
#include "views/snapshot_json.hpp"

namespace gpumeter::views {
namespace {

constexpr std::size_t largest_reply = 16 * mebibyte;
constexpr unsigned short usual_port = 9400;

}  // namespace

Result<net::Server> parse_agent(std::string_view address) {
  std::string_view rest = trim(address);
  const bool secure = consume(rest, "https://");
  if (!secure) consume(rest, "http://");
  if (rest.ends_with('/')) rest.remove_suffix(1);
  const auto where = rest.contains('/') ? std::nullopt : net::parse_host_port(rest, usual_port);
  if (!where || where->host.empty())
    return failure("`{}` is not an agent's address; write HOST, HOST:PORT or https://HOST:PORT", address);
  return net::Server{.address = *where, .tls = secure ? std::optional(net::Tls{}) : std::nullopt, .accepts_gzip = true};
}

Result<SnapshotPtr> ask_agent(net::Server server, bool watch, Seconds timeout) {
  std::string body;
  const auto status = net::http_get(
      server, watch ? "/api/v1/snapshot?watch" : "/api/v1/snapshot", timeout, [&](std::string_view piece) {
        return body.append(piece).size() > largest_reply ? failure("its answer is over 16 MiB") : Result<>();
      });
  if (!status) return std::unexpected(status.error());
  if (*status == 401) return failure("it wants a password (HTTP 401)");
  if (*status != 200) return failure("it answered HTTP {}", *status);
  if (body.starts_with("\x1F\x8B")) {
    auto text = net::gunzip(body, largest_reply);
    if (!text) return failure("its answer is damaged, or over 16 MiB");
    body = std::move(*text);
  }
  const auto json = owners::parse_json(body);
  auto snapshot = json ? read_snapshot(owners::Json(*json)) : std::nullopt;
  if (!snapshot) return failure("it is not a gpumeter agent");
  return std::make_shared<const Snapshot>(std::move(*snapshot));
}

SnapshotPtr ask_local_agent(const HostOptions& options, bool watch) {
  constexpr Seconds timeout = 0.5;
  for (const std::string& path : runtime_folders(options)) {
    const SocketFolder folder(path);
    for (const std::string& socket : folder.sockets()) {
      const SnapshotPtr snapshot = ask_agent({.socket_path = socket}, watch, timeout).value_or(nullptr);
      if (snapshot && (!snapshot->driver.simulated || !options.runtime.empty())) return snapshot;
    }
  }
  return nullptr;
}

}  // namespace gpumeter::views

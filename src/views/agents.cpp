#include "views/agents.hpp"

#include "base/text.hpp"
#include "net/gzip.hpp"
#include "net/json.hpp"
#include "serve/local_socket.hpp"
#include "views/snapshot_json.hpp"

namespace gpumeter::views {
namespace {

constexpr std::size_t largest_reply = 16 * mebibyte;
constexpr std::ptrdiff_t most_objects = 100'000;
constexpr unsigned short usual_port = 9400;

Result<net::Server> parse_agent(std::string_view address, net::Server server) {
  if (address.contains('@')) return failure("an agent's address takes no password; see --agent.user");
  std::string_view rest = trim(address);
  if (consume(rest, "https://")) server.tls = server.tls.value_or(net::Tls{});
  if (consume(rest, "http://")) server.tls.reset();
  if (rest.ends_with('/')) rest.remove_suffix(1);
  const auto where = rest.contains('/') ? std::nullopt : net::parse_host_port(rest, usual_port);
  if (!where || where->host.empty())
    return failure("`{}` is not an agent's address; write HOST, HOST:PORT or https://HOST:PORT", address);
  server.address = *where;
  return server;
}

}  // namespace

Result<std::vector<net::Server>> parse_agents(const FeedOptions& options) {
  const auto shared = read_credentials(options.access, "agent");
  if (!shared) return std::unexpected(shared.error());
  std::vector<net::Server> servers;
  for (const std::string& address : options.agents) {
    const auto server = parse_agent(address, *shared);
    if (!server) return std::unexpected(server.error());
    servers.push_back(*server);
  }
  return servers;
}

Result<SnapshotPtr> ask_agent(const net::Server& server, bool watch, Seconds timeout) {
  std::string body;
  const auto status = net::http_get(
      server, watch ? "/api/v1/snapshot?watch" : "/api/v1/snapshot", timeout, [&](std::string_view piece) {
        return body.append(piece).size() > largest_reply ? failure("its answer is over 16 MiB") : Result<>();
      });
  if (!status) return std::unexpected(status.error());
  if (*status == 401)
    return failure("{} (HTTP 401)",
                   server.user.empty() ? "it wants a password; see --agent.user" : "it refuses the password");
  if (*status != 200) return failure("it answered HTTP {}", *status);
  const auto text = net::unpacked(std::move(body), largest_reply);
  if (!text) return failure("its answer is damaged, or over 16 MiB");
  // "{}" is two bytes, and what it is read into is hundreds.
  if (std::ranges::count(*text, '{') > most_objects) return failure("its answer has too many objects");
  const auto json = net::parse_json(*text);
  if (!json && text->starts_with('{')) return std::unexpected(json.error());
  auto snapshot = json ? read_snapshot(net::Json(*json)) : std::nullopt;
  if (!snapshot) return failure("it is not a gpumeter agent");
  return std::make_shared<const Snapshot>(std::move(*snapshot));
}

SnapshotPtr ask_local_agent(const FeedOptions& options, bool watch) {
  const HostOptions& host = options.host;
  if (options.direct) return nullptr;
  const Seconds timeout = options.timeout.value_or(4) / 2;
  for (const std::string& path :
       host.demo.empty() || !host.runtime.empty() ? runtime_folders(host) : std::vector<std::string>()) {
    const SocketFolder folder(path);
    for (const std::string& socket : folder.sockets(http_socket)) {
      const SnapshotPtr snapshot = ask_agent({.socket_path = socket}, watch, timeout).value_or(nullptr);
      if (!snapshot) continue;
      if (snapshot->driver.simulated ? !host.runtime.empty() : host.demo.empty()) return snapshot;
    }
  }
  return nullptr;
}

}  // namespace gpumeter::views

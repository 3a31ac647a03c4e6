#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <list>

#include "net/http_server.hpp"

namespace gpumeter::net {

class Protection;

constexpr auto sweep_period = std::chrono::seconds(5);

/// What the server needs of a connection. It lives for as long as it has something to wait for.
class Connection {
 public:
  virtual void close() = 0;

  /// Asked once each `sweep_period`.
  virtual bool overdue() = 0;

 protected:
  ~Connection() = default;
};

/// Open connections, the one that was answered longest ago first.
using Connections = std::list<Connection*>;

/// Starts answering on `socket`, which is among `all` until it closes. `protection` may be null.
void serve_connection(boost::asio::ip::tcp::socket socket, const HttpServer::Handler& handler, Protection* protection,
                      Connections& all);

}  // namespace gpumeter::net

#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.hpp"
#include "base/result.hpp"

namespace gpumeter::net {

/// A GET or HEAD. The server refuses other methods itself.
struct Request {
  std::string_view path;  ///< without the query
  std::string_view accept;
  std::string_view accept_encoding;
  std::string_view query{};
};

/// Shared, so that any number of clients are sent one copy.
using Body = std::shared_ptr<const std::string>;

struct Response {
  unsigned status;
  std::string_view content_type;
  Body body;
  bool gzipped = false;
};

inline Response plain_text(unsigned status, std::string text) {
  return {status, "text/plain; charset=utf-8", std::make_shared<const std::string>(std::move(text))};
}

/// HTTP/1.1 on a thread of its own.
class HttpServer {
 public:
  using Handler = std::function<Response(const Request&)>;

  explicit HttpServer(Handler handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  /// Applies the TLS, users and headers of a web configuration file, and follows its changes. Call it before listening.
  Result<> protect(const std::string& web_config_path);
  bool uses_tls() const;

  /// Listens on every address that the host stands for. Returns "host:port" with the port that was chosen.
  Result<std::string> listen(const std::string& address);

  /// Listens on the sockets that systemd passed, and fails if there are none. Returns "host:port" of each.
  Result<std::vector<std::string>> listen_on_inherited();

  /// Listens on a Unix socket that is bound already. The web configuration does not apply there.
  void listen_locally(Fd socket);

  /// Starts answering. Call it after the last `listen`.
  void start();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gpumeter::net

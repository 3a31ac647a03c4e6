#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <functional>
#include <memory>
#include <vector>

namespace gpumeter::net {

class TlsContext;

/// An accepted socket, with or without TLS. Being one type, it has Beast compiled once.
class ServerStream {
 public:
  using Socket = boost::asio::ip::tcp::socket;
  using executor_type = Socket::executor_type;
  using Done = std::move_only_function<void(boost::system::error_code)>;

  /// `context` is null for plain TCP.
  ServerStream(Socket socket, std::shared_ptr<const TlsContext> context);
  ServerStream(const ServerStream&) = delete;
  ServerStream& operator=(const ServerStream&) = delete;
  ~ServerStream();

  Socket& socket() { return socket_; }
  executor_type get_executor() { return socket_.get_executor(); }
  bool uses_tls() const { return tls_ != nullptr; }

  /// Only with TLS.
  void handshake(Done done);
  void send_close_notify(Done done);

  template <class Buffers, class Handler>
  void async_read_some(const Buffers& buffers, Handler&& handler) {
    if (!tls_) return socket_.async_read_some(buffers, std::forward<Handler>(handler));
    read_tls(*boost::asio::buffer_sequence_begin(buffers), std::forward<Handler>(handler));
  }

  template <class Buffers, class Handler>
  void async_write_some(const Buffers& buffers, Handler&& handler) {
    if (!tls_) return socket_.async_write_some(buffers, std::forward<Handler>(handler));
    const Pieces pieces(boost::asio::buffer_sequence_begin(buffers), boost::asio::buffer_sequence_end(buffers));
    write_tls(pieces, std::forward<Handler>(handler));
  }

 private:
  using Pieces = std::vector<boost::asio::const_buffer>;
  using Transferred = std::move_only_function<void(boost::system::error_code, std::size_t)>;
  struct TlsLayer;

  void read_tls(boost::asio::mutable_buffer buffer, Transferred done);
  void write_tls(const Pieces& pieces, Transferred done);

  Socket socket_;
  std::unique_ptr<TlsLayer> tls_;
};

}  // namespace gpumeter::net

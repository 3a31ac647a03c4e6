#include "net/server_stream.hpp"

#include <boost/asio/ssl/stream.hpp>

#include "net/tls_context.hpp"

namespace gpumeter::net {

namespace ssl = boost::asio::ssl;

struct ServerStream::TlsLayer {
  TlsLayer(Socket& socket, std::shared_ptr<const TlsContext> shared)
      : context(std::move(shared)), stream(socket, new_session(*context)) {}

  static SSL* new_session(const TlsContext& context) {
    SSL* session = SSL_new(context.native_handle());
    if (session == nullptr) throw std::bad_alloc();
    return session;
  }

  std::shared_ptr<const TlsContext> context;
  ssl::stream<Socket&> stream;
};

ServerStream::ServerStream(Socket socket, std::shared_ptr<const TlsContext> context)
    : socket_(std::move(socket)), tls_(context ? std::make_unique<TlsLayer>(socket_, std::move(context)) : nullptr) {}

ServerStream::~ServerStream() = default;

void ServerStream::handshake(Done done) { tls_->stream.async_handshake(ssl::stream_base::server, std::move(done)); }

void ServerStream::send_close_notify(Done done) {
  SSL_set_shutdown(tls_->stream.native_handle(), SSL_RECEIVED_SHUTDOWN);  // so as not to wait for the client's
  tls_->stream.async_shutdown(std::move(done));
}

void ServerStream::read_tls(boost::asio::mutable_buffer buffer, Transferred done) {
  tls_->stream.async_read_some(buffer, std::move(done));
}

void ServerStream::write_tls(const Pieces& pieces, Transferred done) {
  tls_->stream.async_write_some(pieces, std::move(done));
}

}  // namespace gpumeter::net

#include "net/grpc.hpp"

#include <arpa/inet.h>
#include <nghttp2/nghttp2.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <optional>

#include "base/text.hpp"
#include "base/unix_socket.hpp"

namespace gpumeter::net {
namespace {

/// A message comes after a flag for compression and its length.
constexpr std::size_t prefix_size = 5;
constexpr std::int32_t window = 1 << 24;

std::string framed(const std::string& message) {
  const std::uint32_t length = htonl(static_cast<std::uint32_t>(message.size()));
  return std::string(1, '\0').append(reinterpret_cast<const char*>(&length), sizeof length).append(message);
}

std::size_t declared_length(std::string_view frame) {
  std::uint32_t length = 0;
  std::memcpy(&length, &frame[1], sizeof length);
  return ntohl(length);
}

class Stream {
 public:
  Stream(const GrpcCall& call, Fd socket) : call_(call), socket_(std::move(socket)), unsent_(framed(call.message)) {
    nghttp2_session_callbacks* callbacks = nullptr;
    nghttp2_session* session = nullptr;
    if (nghttp2_session_callbacks_new(&callbacks) != 0) throw std::bad_alloc();
    nghttp2_session_callbacks_set_send_callback(callbacks, on_send);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
    const int error = nghttp2_session_client_new(&session, callbacks, this);
    nghttp2_session_callbacks_del(callbacks);
    if (error != 0) throw std::bad_alloc();
    session_.reset(session);
  }

  Result<GrpcReply> run() {
    submit();
    const Seconds deadline = steady_now() + call_.timeout;
    std::array<std::uint8_t, 16384> chunk{};
    while (!closed_) {
      if (nghttp2_session_send(session_.get()) != 0) return failure("the connection broke");
      const auto events = static_cast<short>(POLLIN | (nghttp2_session_want_write(session_.get()) != 0 ? POLLOUT : 0));
      pollfd watched{socket_.get(), events, 0};
      if (steady_now() > deadline || !poll_until({&watched, 1}, deadline))
        return failure("no answer within {} s", call_.timeout);
      const auto count = recv(socket_.get(), chunk.data(), chunk.size(), 0);
      if (count < 0 && errno == EAGAIN) continue;
      if (count <= 0) return failure("the connection closed before the answer");
      if (nghttp2_session_mem_recv(session_.get(), chunk.data(), static_cast<std::size_t>(count)) < 0) {
        return too_large_ ? failure("the answer is over {} MiB", call_.largest_reply >> 20U)
                          : failure("the answer is not HTTP/2");
      }
    }
    if (!status_) return failure("the answer is not gRPC");
    if (*status_ != GrpcReply::ok) return GrpcReply{*status_};
    const bool whole = received_.size() >= prefix_size && received_[0] == 0 &&
                       declared_length(received_) == received_.size() - prefix_size;
    if (!whole) return failure("the answer is not one uncompressed message");
    received_.erase(0, prefix_size);
    return GrpcReply{GrpcReply::ok, std::move(received_)};
  }

 private:
  static Stream& of(void* self) { return *static_cast<Stream*>(self); }

  void submit() {
    const nghttp2_settings_entry large_window{NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, window};
    nghttp2_submit_settings(session_.get(), NGHTTP2_FLAG_NONE, &large_window, 1);
    nghttp2_session_set_local_window_size(session_.get(), NGHTTP2_FLAG_NONE, 0, window);

    std::vector<std::pair<std::string, std::string>> fields{{":method", "POST"},
                                                            {":scheme", "http"},
                                                            {":path", call_.method},
                                                            {":authority", "localhost"},
                                                            {"content-type", "application/grpc"},
                                                            {"te", "trailers"}};
    fields.append_range(call_.metadata);
    std::vector<nghttp2_nv> headers;
    headers.reserve(fields.size());
    for (auto& [name, value] : fields) {
      headers.push_back({reinterpret_cast<std::uint8_t*>(name.data()), reinterpret_cast<std::uint8_t*>(value.data()),
                         name.size(), value.size(), NGHTTP2_NV_FLAG_NONE});
    }
    const nghttp2_data_provider body{{}, on_read_body};
    closed_ = nghttp2_submit_request(session_.get(), nullptr, headers.data(), headers.size(), &body, nullptr) < 0;
  }

  static ssize_t on_send(nghttp2_session* /*session*/, const std::uint8_t* data, std::size_t size, int /*flags*/,
                         void* self) {
    const auto sent = send(of(self).socket_.get(), data, size, MSG_NOSIGNAL);
    if (sent >= 0) return sent;
    return errno == EAGAIN ? NGHTTP2_ERR_WOULDBLOCK : NGHTTP2_ERR_CALLBACK_FAILURE;
  }

  static ssize_t on_read_body(nghttp2_session* /*session*/, std::int32_t /*stream*/, std::uint8_t* buffer,
                              std::size_t room, std::uint32_t* flags, nghttp2_data_source* /*source*/, void* self) {
    std::string& unsent = of(self).unsent_;
    const std::size_t count = unsent.copy(reinterpret_cast<char*>(buffer), room);
    if (unsent.erase(0, count).empty()) *flags |= NGHTTP2_DATA_FLAG_EOF;
    return static_cast<ssize_t>(count);
  }

  static int on_header(nghttp2_session* /*session*/, const nghttp2_frame* /*frame*/, const std::uint8_t* name,
                       std::size_t name_size, const std::uint8_t* value, std::size_t value_size, std::uint8_t /*flags*/,
                       void* self) {
    if (std::string_view(reinterpret_cast<const char*>(name), name_size) == "grpc-status") {
      of(self).status_ = parse_number<unsigned>({reinterpret_cast<const char*>(value), value_size});
    }
    return 0;
  }

  static int on_data(nghttp2_session* /*session*/, std::uint8_t /*flags*/, std::int32_t /*stream*/,
                     const std::uint8_t* data, std::size_t size, void* self) {
    Stream& stream = of(self);
    std::string& received = stream.received_;
    received.append(reinterpret_cast<const char*>(data), size);
    if (received.size() < prefix_size) return 0;
    const std::size_t length = std::max(declared_length(received), received.size() - prefix_size);
    stream.too_large_ = length > stream.call_.largest_reply;
    if (stream.too_large_) return NGHTTP2_ERR_CALLBACK_FAILURE;
    received.reserve(prefix_size + length);  // growing by doubling would take twice the memory
    return 0;
  }

  static int on_close(nghttp2_session* /*session*/, std::int32_t /*stream*/, std::uint32_t /*error*/, void* self) {
    of(self).closed_ = true;
    return 0;
  }

  const GrpcCall& call_;
  Fd socket_;
  std::unique_ptr<nghttp2_session, void (*)(nghttp2_session*)> session_{nullptr, nghttp2_session_del};
  std::string unsent_;
  std::string received_;
  std::optional<unsigned> status_;
  bool closed_ = false;
  bool too_large_ = false;
};

}  // namespace

Result<GrpcReply> grpc_call(const GrpcCall& call) {
  auto socket = connect_to(call.socket_path);
  if (!socket) return std::unexpected(errno_text(socket.error()));
  return Stream(call, std::move(*socket)).run();
}

}  // namespace gpumeter::net

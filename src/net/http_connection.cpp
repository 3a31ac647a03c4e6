#include "net/http_connection.hpp"

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>

#include "base/text.hpp"
#include "net/protection.hpp"
#include "net/server_stream.hpp"

namespace gpumeter::net {
namespace {

namespace http = boost::beast::http;
using boost::asio::ip::tcp;
using boost::system::error_code;

constexpr std::uint32_t largest_header = 16 * 1024;

/// Longer than any usual scrape interval, so that Prometheus keeps its connection.
constexpr auto idle_timeout = std::chrono::minutes(5);
constexpr auto write_timeout = std::chrono::seconds(30);
constexpr auto request_timeout = std::chrono::seconds(10);

Response refusal(Verdict verdict) {
  return verdict == Verdict::busy ? plain_text(429, "too many passwords are waiting to be checked\n")
                                  : plain_text(401, "a valid user and password are needed\n");
}

class HttpConnection final : public Connection, public std::enable_shared_from_this<HttpConnection> {
 public:
  HttpConnection(tcp::socket socket, const HttpServer::Handler& handler, Protection* protection, Connections& all)
      : stream_(std::move(socket), protection != nullptr ? protection->config().tls : nullptr),
        handler_(handler),
        protection_(protection),
        all_(all),
        place_(all.insert(all.end(), this)) {}
  HttpConnection(const HttpConnection&) = delete;
  HttpConnection& operator=(const HttpConnection&) = delete;
  ~HttpConnection() { leave_list(); }

  void start() {
    deadline_ = std::chrono::steady_clock::now() + request_timeout;
    if (!stream_.uses_tls()) return read();
    stream_.handshake([self = shared_from_this()](error_code error) {
      if (!error) self->read();
    });
  }

  void close() override {
    error_code ignored;
    std::ignore = stream_.socket().close(ignored);
    leave_list();
  }

  bool overdue() override {
    const auto now = std::chrono::steady_clock::now();
    const bool trickles = parser_ && parser_->got_some() && !parser_->is_done();
    if (trickles) deadline_ = std::min(deadline_, now + request_timeout - sweep_period);
    return now > deadline_;
  }

 private:
  bool is_open() const { return place_ != all_.end(); }

  void leave_list() {
    if (is_open()) all_.erase(std::exchange(place_, all_.end()));
  }

  void read() {
    http::request_parser<http::empty_body>& parser = parser_.emplace();
    parser.header_limit(largest_header);
    http::async_read(stream_, buffer_, parser, [self = shared_from_this(), &parser](error_code error, std::size_t) {
      self->answer(parser.get(), error);
    });
  }

  void answer(const http::request<http::empty_body>& request, error_code error) {
    const bool malformed = error.category() == make_error_code(http::error::bad_method).category();
    if (!is_open() || error == http::error::end_of_stream || (error && !malformed)) return;
    all_.splice(all_.end(), all_, place_);
    const bool readable = request.method() == http::verb::head || request.method() == http::verb::get;
    if (error == http::error::header_limit) return write(plain_text(431, "the header is over 16 KiB\n"), false, false);
    if (!readable && request.method() != http::verb::unknown)
      return write(plain_text(405, "only GET and HEAD\n"), false, false);
    if (error || !readable) return write(plain_text(400, "bad request\n"), false, false);
    version_ = request.version();
    if (protection_ == nullptr) return respond(request, Verdict::allowed);
    protection_->refresh();
    // The request stays in the parser, since nothing is read until it has been answered.
    protection_->auth().check(request[http::field::authorization],
                              [self = shared_from_this(), &request](Verdict verdict) {
                                if (self->is_open()) self->respond(request, verdict);
                              });
  }

  void respond(const http::request<http::empty_body>& request, Verdict verdict) {
    const auto [path, query] = cut(request.target(), "?");
    const Request asked{path, request[http::field::accept], request[http::field::accept_encoding], query};
    write(verdict == Verdict::allowed ? handler_(asked) : refusal(verdict), request.keep_alive(),
          request.method() == http::verb::head);
  }

  void write(Response answer, bool keep_alive, bool head) {
    body_ = std::move(answer.body);
    response_ = {};
    response_.version(version_);
    response_.result(answer.status);
    response_.keep_alive(keep_alive);
    response_.set(http::field::content_type, answer.content_type);
    response_.set(http::field::vary, "Accept, Accept-Encoding");
    response_.set("X-Content-Type-Options", "nosniff");
    if (answer.gzipped) response_.set(http::field::content_encoding, "gzip");
    if (answer.status == 405) response_.set(http::field::allow, "GET, HEAD");
    if (answer.status == 401) response_.set(http::field::www_authenticate, R"(Basic realm="gpumeter")");
    if (answer.status == 429) response_.set(http::field::retry_after, "1");
    if (protection_ != nullptr) {
      for (const auto& [name, value] : protection_->config().headers) response_.set(name, value);
    }
    response_.content_length(body_->size());
    if (!head) response_.body() = {body_->data(), body_->size()};
    deadline_ = std::chrono::steady_clock::now() + write_timeout;
    http::async_write(stream_, response_, [self = shared_from_this(), keep_alive](error_code error, std::size_t) {
      self->body_.reset();
      if (error) return;
      if (keep_alive) self->deadline_ = std::chrono::steady_clock::now() + idle_timeout;
      if (keep_alive) return self->read();
      if (self->stream_.uses_tls()) self->stream_.send_close_notify([self](error_code) {});
    });
  }

  ServerStream stream_;
  const HttpServer::Handler& handler_;
  Protection* protection_;
  Connections& all_;
  Connections::iterator place_;
  std::chrono::steady_clock::time_point deadline_;
  boost::beast::flat_buffer buffer_;
  std::optional<http::request_parser<http::empty_body>> parser_;
  http::response<http::span_body<const char>> response_;
  Body body_;
  unsigned version_ = 11;
};

}  // namespace

void serve_connection(tcp::socket socket, const HttpServer::Handler& handler, Protection* protection,
                      Connections& all) {
  if (protection != nullptr) protection->refresh();
  std::make_shared<HttpConnection>(std::move(socket), handler, protection, all)->start();
}

}  // namespace gpumeter::net

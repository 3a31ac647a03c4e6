#include "net/http_server.hpp"

#include <sys/resource.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <list>
#include <set>
#include <thread>

#include "base/text.hpp"
#include "net/address.hpp"

namespace gpumeter::net {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

constexpr std::uint32_t largest_header = 16 * 1024;
constexpr std::size_t most_connections = 512;

/// Longer than any usual scrape interval, so that Prometheus keeps its connection.
constexpr auto idle_timeout = std::chrono::minutes(5);
constexpr auto write_timeout = std::chrono::seconds(30);

class Connection;

/// Open connections, the one that was answered longest ago first.
using Connections = std::list<Connection*>;

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, const HttpServer::Handler& handler, Connections& all)
      : socket_(std::move(socket)), handler_(handler), all_(all), place_(all.insert(all.end(), this)) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { leave_list(); }

  void read() {
    deadline_ = std::chrono::steady_clock::now() + idle_timeout;
    http::request_parser<http::empty_body>& parser = parser_.emplace();
    parser.header_limit(largest_header);
    http::async_read(socket_, buffer_, parser, [self = shared_from_this(), &parser](error_code error, std::size_t) {
      self->answer(parser.get(), error);
    });
  }

  void close() {
    error_code ignored;
    std::ignore = socket_.close(ignored);
    leave_list();
  }

  bool overdue() const { return std::chrono::steady_clock::now() > deadline_; }

 private:
  void leave_list() {
    if (place_ != all_.end()) all_.erase(std::exchange(place_, all_.end()));
  }

  void answer(const http::request<http::empty_body>& request, error_code error) {
    const bool malformed = error.category() == make_error_code(http::error::bad_method).category();
    if (!socket_.is_open() || error == http::error::end_of_stream || (error && !malformed)) return;
    all_.splice(all_.end(), all_, place_);
    const bool head = request.method() == http::verb::head;
    const bool readable = head || request.method() == http::verb::get;
    if (error == http::error::header_limit) return write(plain_text(431, "the header is over 16 KiB\n"), false, false);
    if (!readable && request.method() != http::verb::unknown)
      return write(plain_text(405, "only GET and HEAD\n"), false, false);
    if (error || !readable) return write(plain_text(400, "bad request\n"), false, false);
    const Request asked{cut(request.target(), "?").first, request[http::field::accept],
                        request[http::field::accept_encoding]};
    version_ = request.version();
    write(handler_(asked), request.keep_alive(), head);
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
    response_.content_length(body_->size());
    if (!head) response_.body() = {body_->data(), body_->size()};
    deadline_ = std::chrono::steady_clock::now() + write_timeout;
    http::async_write(socket_, response_, [self = shared_from_this(), keep_alive](error_code error, std::size_t) {
      self->body_.reset();
      if (!error && keep_alive) self->read();
    });
  }

  tcp::socket socket_;
  const HttpServer::Handler& handler_;
  Connections& all_;
  Connections::iterator place_;
  std::chrono::steady_clock::time_point deadline_;
  boost::beast::flat_buffer buffer_;
  std::optional<http::request_parser<http::empty_body>> parser_;
  http::response<http::span_body<const char>> response_;
  Body body_;
  unsigned version_ = 11;
};

/// Connections may use half of the descriptors, so that the agent can always read /proc and start a probe.
std::size_t connection_limit() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return std::clamp<std::size_t>(files.rlim_cur / 2, 1, most_connections);
}

error_code open_acceptor(tcp::acceptor& acceptor, const tcp::endpoint& endpoint, bool both_families) {
  try {
    acceptor.open(endpoint.protocol());
    fcntl(acceptor.native_handle(), F_SETFD, FD_CLOEXEC);
    acceptor.set_option(tcp::acceptor::reuse_address(true));
    if (endpoint.address().is_v6()) acceptor.set_option(asio::ip::v6_only(!both_families));
    acceptor.bind(endpoint);
    acceptor.listen();
    acceptor.non_blocking(true);
  } catch (const boost::system::system_error& failed) {
    return failed.code();
  }
  return {};
}

}  // namespace

struct HttpServer::State {
  Handler handler;
  Connections connections{};
  std::size_t limit = connection_limit();
  asio::io_context io{1};
  std::list<tcp::acceptor> acceptors{};
  asio::steady_timer sweeper{io};
  std::jthread thread{};

  /// Asio's own accept would let a probe that starts at that moment inherit the connection.
  void accept(tcp::acceptor& acceptor) {
    acceptor.async_wait(tcp::acceptor::wait_read, [this, &acceptor](error_code error) {
      if (error) return;
      for (int fd = 0; (fd = accept4(acceptor.native_handle(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
        // A newcomer may be Prometheus, so it is whoever has been quiet longest that makes room.
        if (connections.size() >= limit) connections.front()->close();
        tcp::socket socket(io);
        std::ignore = socket.assign(acceptor.local_endpoint(error).protocol(), fd, error);
        std::ignore = socket.set_option(tcp::no_delay(true), error);
        std::make_shared<Connection>(std::move(socket), handler, connections)->read();
      }
      if ((errno == EMFILE || errno == ENFILE) && !connections.empty()) connections.front()->close();
      accept(acceptor);
    });
  }

  /// One timer for all connections, since setting one for each request costs system calls.
  void sweep() {
    sweeper.expires_after(std::chrono::seconds(10));
    sweeper.async_wait([this](error_code) {
      for (Connection* connection : Connections(connections)) {
        if (connection->overdue()) connection->close();
      }
      sweep();
    });
  }
};

HttpServer::HttpServer(Handler handler) : state_(new State{std::move(handler)}) {}

HttpServer::~HttpServer() { state_->io.stop(); }

Result<std::string> HttpServer::listen(const std::string& address) {
  auto wanted = parse_host_port(address);
  if (!wanted) return failure("`{}` is not an address; write HOST:PORT, [IPV6]:PORT or :PORT", address);

  error_code error;
  std::set<asio::ip::address> addresses;
  const bool everywhere = wanted->host.empty() || wanted->host == "::";
  if (everywhere) {
    tcp::acceptor trial(state_->io);
    addresses = {trial.open(tcp::v6(), error) ? asio::ip::address(asio::ip::address_v4()) : asio::ip::address_v6()};
  } else if (wanted->host == "localhost") {
    addresses = {asio::ip::address_v4::loopback(), asio::ip::address_v6::loopback()};
  } else {
    for (const auto& entry : tcp::resolver(state_->io).resolve(wanted->host, "0", tcp::resolver::passive, error)) {
      addresses.insert(entry.endpoint().address());
    }
  }

  bool bound = false;
  for (const auto& one : addresses) {
    tcp::acceptor acceptor(state_->io);
    error = open_acceptor(acceptor, {one, wanted->port}, everywhere);
    // A name may stand for an IPv6 address on a host that has none.
    if (error.value() == EADDRNOTAVAIL || error.value() == EAFNOSUPPORT) continue;
    if (error) return failure("cannot listen on {}: {}", address, error.message());
    wanted->port = acceptor.local_endpoint().port();
    state_->accept(state_->acceptors.emplace_back(std::move(acceptor)));
    bound = true;
  }
  if (!bound) return failure("cannot listen on {}: {}", address, error.message());
  return wanted->text();
}

void HttpServer::start() {
  state_->sweep();
  state_->thread = std::jthread([this] { state_->io.run(); });
}

}  // namespace gpumeter::net

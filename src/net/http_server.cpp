#include "net/http_server.hpp"

#include <sys/resource.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <list>
#include <set>
#include <thread>

#include "net/address.hpp"
#include "net/http_connection.hpp"
#include "net/inherited_sockets.hpp"
#include "net/protection.hpp"

namespace gpumeter::net {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

constexpr std::size_t most_connections = 512;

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
  std::unique_ptr<Protection> protection{};  ///< after `io`, since it may hold connections
  bool uses_tls = false;
  std::jthread thread{};

  /// Asio's own accept would let a probe that starts at that moment inherit the connection.
  void accept(tcp::acceptor& acceptor, bool local = false) {
    acceptor.async_wait(tcp::acceptor::wait_read, [this, &acceptor, local](error_code error) {
      if (error) return;
      // A few at a time, so that each is read before those behind it can push it out.
      for (std::size_t taken = 0; taken <= limit / 16; ++taken) {
        const int fd = accept4(acceptor.native_handle(), nullptr, nullptr, SOCK_CLOEXEC);
        if (fd < 0 && (errno == EMFILE || errno == ENFILE) && !connections.empty()) connections.front()->close();
        if (fd < 0) break;
        // A newcomer may be Prometheus, so it is whoever has been quiet longest that makes room.
        if (connections.size() >= limit) connections.front()->close();
        tcp::socket socket(io);
        std::ignore = socket.assign(local ? tcp::v4() : acceptor.local_endpoint(error).protocol(), fd, error);
        std::ignore = socket.set_option(tcp::no_delay(true), error);
        serve_connection(std::move(socket), handler, local ? nullptr : protection.get(), connections);
      }
      accept(acceptor, local);
    });
  }

  /// One timer for all connections, since setting one for each request costs system calls.
  void sweep() {
    sweeper.expires_after(sweep_period);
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

Result<> HttpServer::protect(const std::string& web_config_path) {
  auto protection = std::make_unique<Protection>(
      web_config_path, [&io = state_->io](std::function<void()> task) { asio::post(io, std::move(task)); });
  if (auto loaded = protection->load(); !loaded) return loaded;
  state_->uses_tls = protection->config().tls != nullptr;
  state_->protection = std::move(protection);
  return {};
}

bool HttpServer::uses_tls() const { return state_->uses_tls; }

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

Result<std::vector<std::string>> HttpServer::listen_on_inherited() try {
  const auto sockets = inherited_sockets();
  if (!sockets) return std::unexpected(sockets.error());
  std::vector<std::string> addresses;
  for (const auto [fd, is_ipv6] : *sockets) {
    tcp::acceptor& acceptor = state_->acceptors.emplace_back(state_->io, is_ipv6 ? tcp::v6() : tcp::v4(), fd);
    acceptor.non_blocking(true);
    const tcp::endpoint local = acceptor.local_endpoint();
    addresses.push_back(HostPort{local.address().to_string(), local.port()}.text());
    state_->accept(acceptor);
  }
  return addresses;
} catch (const boost::system::system_error& failed) {
  return failure("cannot listen on systemd's socket: {}", failed.code().message());
}

void HttpServer::listen_locally(Fd socket) {
  // Asio only waits, reads and writes, which is the same for any stream.
  tcp::acceptor& acceptor = state_->acceptors.emplace_back(state_->io, tcp::v4(), socket.release());
  acceptor.non_blocking(true);
  state_->accept(acceptor, true);
}

void HttpServer::start() {
  state_->sweep();
  state_->thread = std::jthread([this] { state_->io.run(); });
}

}  // namespace gpumeter::net

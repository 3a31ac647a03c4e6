#include "net/http_client.hpp"

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <cctype>
#include <ctime>

#include "base/text.hpp"
#include "base/version.hpp"

namespace gpumeter::net {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;
using boost::system::system_error;
using Protocol = asio::generic::stream_protocol;
using TlsStream = asio::ssl::stream<Protocol::socket&>;
using Handler = std::function<void(error_code, std::size_t)>;
using Request = http::request<http::span_body<const char>>;

constexpr std::size_t piece_size = 32768;
constexpr Seconds longest_connect = 10;

std::string base64(const std::string& text) {
  std::string encoded((2 * text.size()) + 4, '\0');
  const int size = EVP_EncodeBlock(reinterpret_cast<unsigned char*>(encoded.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  return encoded.substr(0, static_cast<std::size_t>(size));
}

Request make_request(http::verb method, const Server& server, const std::string& target) {
  Request request(method, server.path_prefix + target, 11);
  request.set(http::field::host, server.socket_path.empty() ? server.address.text() : "localhost");
  request.set(http::field::user_agent, fmt::format("gpumeter/{}", version));
  request.set(http::field::accept, "application/json");
  if (server.accepts_gzip) request.set(http::field::accept_encoding, "gzip");
  if (!server.user.empty())
    request.set(http::field::authorization, "Basic " + base64(server.user + ":" + server.password));
  if (!server.bearer_token.empty()) request.set(http::field::authorization, "Bearer " + server.bearer_token);
  return request;
}

/// Seconds, or a date.
std::optional<Seconds> parse_retry_after(const std::string& value) {
  if (const auto seconds = parse_number<unsigned>(value)) return *seconds;
  std::tm date{};
  if (strptime(value.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &date) == nullptr) return std::nullopt;
  return std::max(0.0, static_cast<Seconds>(timegm(&date)) - wall_now());
}

/// Makes Asio's operations blocking ones with a deadline.
class Exchange {
 public:
  explicit Exchange(Seconds timeout) : deadline_(steady_now() + timeout) {}

  void connect(const Server& server) {
    error_code error = asio::error::host_not_found;
    for (const Protocol::endpoint& endpoint : endpoints(server)) {
      const Protocol protocol = endpoint.protocol();
      socket_ = Protocol::socket(io_, protocol, socket(protocol.family(), SOCK_STREAM | SOCK_CLOEXEC, 0));
      error =
          run([&](const Handler& done) { socket_.async_connect(endpoint, [done](error_code code) { done(code, 0); }); },
              std::min(deadline_, steady_now() + longest_connect));
      if (!error) return socket_.set_option(asio::socket_base::keep_alive(true));
    }
    throw system_error(error);
  }

  Result<Reply> send(const Server& server, const Request& request, const BodySink& sink) {
    if (!server.tls) return converse(socket_, request, sink);
    asio::ssl::context context = context_for(*server.tls);
    TlsStream stream(socket_, context);
    expect_name(stream, server.tls->server_name.empty() ? server.address.host : server.tls->server_name);
    const error_code error = run(
        [&](const Handler& done) {
          stream.async_handshake(TlsStream::client, [done](error_code code) { done(code, 0); });
        },
        std::min(deadline_, steady_now() + longest_connect));
    const long verdict = SSL_get_verify_result(stream.native_handle());
    if (error && server.tls->verify && verdict != X509_V_OK) {
      return failure("its certificate is not trusted: {}", X509_verify_cert_error_string(verdict));
    }
    check(error);
    return converse(stream, request, sink);
  }

 private:
  static void check(error_code error) {
    if (error) throw system_error(error);
  }

  std::vector<Protocol::endpoint> endpoints(const Server& server) {
    if (!server.socket_path.empty()) return {asio::local::stream_protocol::endpoint(server.socket_path)};
    std::vector<Protocol::endpoint> found;
    using Resolver = asio::ip::tcp::resolver;
    for (const auto& entry :
         Resolver(io_).resolve(server.address.host, std::to_string(server.address.port), Resolver::numeric_service)) {
      found.emplace_back(entry.endpoint());
    }
    return found;
  }

  static asio::ssl::context context_for(const Tls& tls) {
    asio::ssl::context context(asio::ssl::context::tls_client);
    SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
    context.set_verify_mode(tls.verify ? asio::ssl::verify_peer : asio::ssl::verify_none);
    if (!tls.authority.empty()) {
      context.add_certificate_authority(asio::buffer(tls.authority));
    } else if (tls.verify) {
      context.set_default_verify_paths();
    }
    if (!tls.certificate.empty()) {
      context.use_certificate_chain(asio::buffer(tls.certificate));
      context.use_private_key(asio::buffer(tls.key), asio::ssl::context::pem);
    }
    return context;
  }

  /// An address is held against the certificate's IP entries, and a name against its DNS entries.
  static void expect_name(TlsStream& stream, const std::string& name) {
    SSL* const session = stream.native_handle();
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), name.c_str()) == 1) return;
    if (name.empty() || SSL_set1_host(session, name.c_str()) != 1) check(asio::error::invalid_argument);
    SSL_set_tlsext_host_name(session, name.c_str());
  }

  template <class Stream>
  Result<Reply> converse(Stream& stream, const Request& request, const BodySink& sink) {
    check(run([&](const Handler& done) { http::async_write(stream, request, done); }, deadline_));

    boost::beast::flat_buffer buffer;
    buffer.reserve(piece_size);
    http::response_parser<http::buffer_body> parser;
    parser.body_limit(std::numeric_limits<std::uint64_t>::max());  // the sink has the limit
    check(run([&](const Handler& done) { http::async_read_header(stream, buffer, parser, done); }, deadline_));
    const Reply reply{parser.get().result_int(), parse_retry_after(parser.get()[http::field::retry_after])};
    if (reply.status != 200 && request.method() == http::verb::get) return reply;
    std::string piece(piece_size, '\0');
    Result<> taken = sink({});
    while (taken && !parser.is_done()) {
      parser.get().body() = {piece.data(), piece.size()};
      const error_code error =
          run([&](const Handler& done) { http::async_read_some(stream, buffer, parser, done); }, deadline_);
      if (error != http::error::need_buffer) check(error);
      taken = sink({piece.data(), piece.size() - parser.get().body().size});
    }
    return taken ? Result<Reply>(reply) : std::unexpected(taken.error());
  }

  error_code run(const std::function<void(const Handler&)>& start, Seconds deadline) {
    std::optional<error_code> outcome;
    start([&outcome](error_code error, std::size_t) { outcome = error; });
    io_.restart();
    io_.run_for(as_duration(deadline - steady_now()));
    if (outcome) return *outcome;
    socket_.close();
    io_.restart();
    io_.run();
    return asio::error::timed_out;
  }

  Seconds deadline_;
  asio::io_context io_{1};
  Protocol::socket socket_{io_};
};

Result<Reply> send(const Server& server, const Request& request, Seconds timeout, const BodySink& sink) try {
  Exchange exchange(timeout);
  exchange.connect(server);
  return exchange.send(server, request, sink);
} catch (const system_error& error) {
  return std::unexpected(error.code().message());
}

}  // namespace

Result<Server> parse_url(std::string_view url) {
  constexpr unsigned short http_port = 80;
  constexpr unsigned short https_port = 443;
  const auto [scheme, rest] = cut(trim(url), "://");
  const bool secure = lower_case(scheme) == "https";
  if (!secure && lower_case(scheme) != "http") return failure("a URL starts with http:// or https://");
  if (std::ranges::any_of(rest, [](unsigned char c) { return std::isgraph(c) == 0; }))
    return failure("a URL has no spaces, and only ASCII");
  const std::string_view authority = rest.substr(0, rest.find_first_of("/?#"));
  if (authority.contains('@')) return failure("a password does not go in the URL");
  const auto address = parse_host_port(authority, secure ? https_port : http_port);
  if (!address || address->host.empty()) return failure("the URL's host or port is not valid");
  return Server{.address = *address,
                .path_prefix = std::string(cut(rest.substr(authority.size()), "#").first),
                .tls = secure ? std::optional(Tls{}) : std::nullopt};
}

Result<unsigned> http_get(const Server& server, const std::string& target, Seconds timeout, const BodySink& sink) {
  const auto reply = send(server, make_request(http::verb::get, server, target), timeout, sink);
  return reply ? Result<unsigned>(reply->status) : std::unexpected(reply.error());
}

Result<Reply> http_post(const Server& server, const std::string& target, const Headers& headers, std::string_view body,
                        Seconds timeout, const BodySink& sink) {
  Request request = make_request(http::verb::post, server, target);
  for (const auto& [name, value] : headers) request.set(name, value);
  request.body() = {body.data(), body.size()};
  request.prepare_payload();
  return send(server, request, timeout, sink);
}

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const unsigned char c : text) {
    const bool plain = std::isalnum(c) != 0 || std::string_view("-._~").contains(static_cast<char>(c));
    encoded += plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return encoded;
}

}  // namespace gpumeter::net

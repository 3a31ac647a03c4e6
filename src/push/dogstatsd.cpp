#include "base/environment.hpp"
#include "base/text.hpp"
#include "export/datadog/dialect.hpp"
#include "export/native/native.hpp"
#include "net/datagram.hpp"
#include "push/destination.hpp"

namespace gpumeter::push {
namespace {

constexpr unsigned short usual_port = 8125;
constexpr std::size_t largest_over_udp = 1432;
constexpr std::size_t largest_over_socket = 8192;
constexpr std::size_t longest_common_tags = 512;
constexpr Seconds longest_burst = 2;

std::string url_from_variables() {
  if (std::string url = variable("DD_DOGSTATSD_URL"); !url.empty()) return url;
  std::string host = variable("DD_AGENT_HOST");
  if (host.contains("://")) return host;
  if (host.empty()) host = "localhost";
  if (!net::parse_host_port(host, usual_port)) host = fmt::format("[{}]", host);  // a pod's host IP may be IPv6
  const std::string port = variable("DD_DOGSTATSD_PORT");
  return port.empty() || net::parse_host_port(host) ? host : fmt::format("{}:{}", host, port);
}

Result<net::DatagramTarget> parse_target(std::string_view url) {
  std::string_view rest = trim(url);
  if (consume(rest, "unix://") || consume(rest, "unixgram://")) {
    if (rest.starts_with('/')) return net::DatagramTarget{.socket_path = std::string(rest)};
  } else {
    consume(rest, "udp://");
    if (rest.ends_with('/')) rest.remove_suffix(1);
    const auto address = rest.contains('/') ? std::nullopt : net::parse_host_port(rest, usual_port);
    if (address && !address->host.empty() && address->port != 0) return net::DatagramTarget{.address = *address};
  }
  return failure("`{}` is not a DogStatsD address; write udp://HOST:PORT or unix:///PATH", url);
}

Result<datadog::Tags> common_tags(const std::vector<std::string>& given) {
  datadog::Tags tags;
  for (const std::string& tag : given) tags.add(valid_utf8(trim(tag)));
  for (const auto& [key, name] : {std::pair{"env", "DD_ENV"}, {"service", "DD_SERVICE"}})
    tags.add(key, valid_utf8(variable(name)));
  if (std::string_view(tags).size() > longest_common_tags)
    return failure("--dogstatsd.tags has over {} bytes, which would leave a line no room", longest_common_tags);
  return tags;
}

/// It keeps no queue: a gauge is soon replaced, and an increase that was not sent is part of the next.
class Dogstatsd : public Destination {
 public:
  Dogstatsd(Plan given, net::DatagramTarget target, std::unique_ptr<datadog::Dialect> dialect, datadog::Tags tags)
      : Destination(std::move(given)),
        target_(std::move(target)),
        dialect_(std::move(dialect)),
        tags_(std::move(tags)) {}

  void add_needs(Needs& needs) const override { dialect_->add_needs(needs); }

  std::optional<Outcome> push(const Snapshot* snapshot) override {
    if (snapshot == nullptr) return std::nullopt;
    datadog::Batch batch(target_.socket_path.empty() ? largest_over_udp : largest_over_socket, tags_);
    dialect_->write(*snapshot, batch);
    if (batch.datagrams().empty()) return std::nullopt;
    net::DatagramBurst burst(target_, steady_now() + longest_burst);
    Outcome outcome{.problem = batch.too_long() > 0 ? "a line with its tags is too long for a datagram" : "",
                    .dropped = batch.too_long()};
    Result<> sent;
    for (const datadog::Datagram& datagram : batch.datagrams()) {
      if (sent) sent = burst.send(datagram.text);
      if (sent) {
        datagram.mark_sent();
      } else {
        outcome.dropped += datagram.lines;
      }
    }
    if (!sent) outcome.problem = "dropping values: " + sent.error();
    return outcome;
  }

 private:
  net::DatagramTarget target_;
  std::unique_ptr<datadog::Dialect> dialect_;
  datadog::Tags tags_;
};

}  // namespace

Result<std::unique_ptr<Destination>> to_dogstatsd(const DogstatsdOptions& options, SeriesLimits limits) {
  const auto target = parse_target(options.url->empty() ? url_from_variables() : *options.url);
  if (!target) return std::unexpected(target.error());
  const auto tags = common_tags(options.tags);
  if (!tags) return std::unexpected(tags.error());
  auto dialect = options.names == datadog::Names::native
                     ? datadog::dialect_of(native::make_vocabulary(limits.native_processes))
                     : datadog::nvml_check(options.names, limits.processes);
  const auto where = target->socket_path.empty() ? "udp://" + target->address.text() : "unix://" + target->socket_path;
  return std::make_unique<Dogstatsd>(Destination::Plan{"dogstatsd", where, options.interval}, *target,
                                     std::move(dialect), *tags);
}

}  // namespace gpumeter::push

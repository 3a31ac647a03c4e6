#include "push/otlp_settings.hpp"

#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/host_name.hpp"
#include "base/log.hpp"
#include "base/shortened.hpp"
#include "base/version.hpp"

namespace gpumeter::push {
namespace {

constexpr std::string_view signal_path = "/v1/metrics";
constexpr std::size_t longest_list = 8192;
constexpr std::size_t longest_quote = 1000;
constexpr std::size_t longest_plain_segment = 10;  // of a path; one that is longer may be a token
constexpr std::size_t telling_part = 6;            // of a secret

struct Variable {
  explicit Variable(std::string given) : name(std::move(given)), value(trim(variable(name.c_str()))) {}

  std::string name;
  std::string value;
};

/// The one for metrics beats the one for all signals.
Variable exporter_variable(std::string_view suffix) {
  const Variable own(fmt::format("OTEL_EXPORTER_OTLP_METRICS_{}", suffix));
  return own.value.empty() ? Variable(fmt::format("OTEL_EXPORTER_OTLP_{}", suffix)) : own;
}

/// The specification has a value that is not understood ignored, with a warning.
void ignore(const Variable& given, std::string_view why) { log::warn(given.name, fmt::format("ignored: {}", why)); }

Seconds milliseconds_in(const Variable& given, Seconds otherwise, Seconds least) {
  const auto number = parse_number<unsigned>(given.value);
  if (number && *number / 1e3 >= least) return *number / 1e3;
  if (!given.value.empty()) ignore(given, fmt::format("it is not a number of milliseconds from {} up", least * 1e3));
  return otherwise;
}

/// A percent sign that starts no escape stands for itself.
std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool may_escape = text[i] == '%' && i + 2 < text.size();
    const auto byte = may_escape ? parse_number<unsigned char>(text.substr(i + 1, 2), 16) : std::nullopt;
    decoded += byte ? static_cast<char>(*byte) : text[i];
    i += byte ? 2 : 0;
  }
  return decoded;
}

Result<net::Headers> pairs_in(const Variable& given) {
  if (given.value.size() > longest_list) return failure("{} is over {} bytes", given.name, longest_list);
  net::Headers pairs;
  for (const std::string_view item : split(given.value, ',')) {
    if (trim(item).empty()) continue;
    const auto [key, value] = cut(item, "=");
    if (!item.contains('=') || trim(key).empty())
      return failure("item {} of {} is not KEY=VALUE; a comma in a value is %2C", pairs.size() + 1, given.name);
    pairs.emplace_back(percent_decoded(trim(key)), percent_decoded(trim(value)));
  }
  return pairs;
}

Result<net::Headers> read_headers() {
  const Variable given = exporter_variable("HEADERS");
  auto headers = pairs_in(given);
  const auto is_in_name = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("!#$%&'*+-.^_`|~").contains(static_cast<char>(c));
  };
  const auto is_control = [](unsigned char c) { return c != '\t' && std::iscntrl(c) != 0; };
  for (const auto& [name, value] : headers.value_or(net::Headers())) {
    if (!std::ranges::all_of(name, is_in_name) || std::ranges::any_of(value, is_control))
      return failure("{} has a character that HTTP does not allow there; write NAME=VALUE,NAME=VALUE", given.name);
  }
  return headers;
}

Result<otlp::Attributes> read_resource(const std::string& node) {
  const auto given = pairs_in(Variable("OTEL_RESOURCE_ATTRIBUTES"));
  if (!given) return std::unexpected(given.error());
  // In a pod, the host's name is the pod's.
  const std::string host = node.empty() ? host_name() : node;
  otlp::Attributes resource{{"service.name", "gpumeter"},
                            {"service.version", std::string(version)},
                            {"service.instance.id", host},
                            {"host.name", host}};
  if (!node.empty() && !variable("KUBERNETES_SERVICE_HOST").empty()) resource["k8s.node.name"] = node;
  for (const auto& [key, value] : *given) resource[valid_utf8(key)] = valid_utf8(value);
  if (const Variable name("OTEL_SERVICE_NAME"); !name.value.empty()) resource["service.name"] = valid_utf8(name.value);
  return resource;
}

Result<net::Server> read_endpoint(const std::string& flag) {
  const Variable given = exporter_variable("ENDPOINT");
  const bool from_variable = flag.empty() && !given.value.empty();
  const Variable protocol = exporter_variable("PROTOCOL");
  if (from_variable && lower_case(protocol.value) == "grpc")
    return failure("{} says grpc, and gpumeter sends http/protobuf; give --otlp that endpoint's URL", protocol.name);
  auto server = net::parse_url(!flag.empty() ? flag : from_variable ? given.value : "http://localhost:4318");
  if (!server) return failure("{}: {}", from_variable ? given.name : "--otlp", server.error());

  auto [path, query] = cut(server->path_prefix, "?");
  const bool is_whole = from_variable ? given.name.contains("METRICS") : path.ends_with(signal_path);
  if (!is_whole && path.ends_with('/')) path.remove_suffix(1);
  server->path_prefix = fmt::format("{}{}{}{}", is_whole && path.empty() ? "/" : path, is_whole ? "" : signal_path,
                                    query.empty() ? "" : "?", query);
  return server;
}

bool wants_gzip() {
  const Variable given = exporter_variable("COMPRESSION");
  const std::string kind = lower_case(given.value);
  if (!kind.empty() && kind != "gzip" && kind != "none") ignore(given, "it is neither gzip nor none");
  return kind != "none";
}

std::vector<std::string> secrets_in(const net::Headers& headers, std::string_view target) {
  std::vector<std::string> secrets;
  for (const auto& header : headers) {
    for (const std::string_view word : split(header.second, ' ')) secrets.emplace_back(word);
  }
  const auto add_encoded = [&](std::string_view text) {
    secrets.insert(secrets.end(), {std::string(text), percent_decoded(text)});
  };
  const auto [path, query] = cut(target, "?");
  for (const std::string_view segment : split(path, '/')) {
    if (segment.size() > longest_plain_segment) add_encoded(segment);
  }
  for (const std::string_view item : split(query, '&')) add_encoded(item.contains('=') ? cut(item, "=").second : item);
  std::erase(secrets, "");
  return secrets;
}

}  // namespace

bool OtlpSettings::turned_off() {
  return lower_case(Variable("OTEL_SDK_DISABLED").value) == "true" ||
         lower_case(Variable("OTEL_METRICS_EXPORTER").value) == "none";
}

Result<OtlpSettings> OtlpSettings::read(const OtlpOptions& options, const std::string& node) {
  const auto server = read_endpoint(*options.url);
  if (!server) return std::unexpected(server.error());
  const auto headers = read_headers();
  if (!headers) return std::unexpected(headers.error());
  const auto resource = read_resource(node);
  if (!resource) return std::unexpected(resource.error());
  const Variable temporality("OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE");
  if (!temporality.value.empty() && lower_case(temporality.value) != "cumulative")
    ignore(temporality, "sums are always cumulative");

  const OtlpSettings settings{
      .server = *server,
      .authority_file = exporter_variable("CERTIFICATE").value,
      .certificate_file = exporter_variable("CLIENT_CERTIFICATE").value,
      .key_file = exporter_variable("CLIENT_KEY").value,
      .headers = *headers,
      .resource = *resource,
      .gzip = wants_gzip(),
      .interval = options.interval.value_or(milliseconds_in(Variable("OTEL_METRIC_EXPORT_INTERVAL"), 60, 0.1)),
      .timeout = std::min(milliseconds_in(exporter_variable("TIMEOUT"), 10, 0.001),
                          milliseconds_in(Variable("OTEL_METRIC_EXPORT_TIMEOUT"), 30, 0.001))};
  if (settings.certificate_file.empty() != settings.key_file.empty())
    return failure("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE and OTEL_EXPORTER_OTLP_CLIENT_KEY go together");
  const auto usable = settings.server_now();
  return usable ? Result<OtlpSettings>(settings) : std::unexpected(usable.error());
}

Result<net::Server> OtlpSettings::server_now() const {
  net::Server now = server;
  if (!now.tls) return now;
  for (const auto& [path, text] : {std::pair{&authority_file, &now.tls->authority},
                                   {&certificate_file, &now.tls->certificate},
                                   {&key_file, &now.tls->key}}) {
    if (path->empty()) continue;
    const auto content = read_file(*path);
    if (!content) return std::unexpected(content.error().message);
    if (!content->contains("-----BEGIN")) return failure("{} is not a PEM file", *path);
    *text = without_bom(*content);
  }
  return now;
}

std::string OtlpSettings::without_secrets(std::string_view text) const {
  text = shortened(text, longest_quote);
  // Secrets are sought in `text`, where the stars for a short one cannot hide a longer one.
  std::string masked(text);
  for (const std::string& secret : secrets_in(headers, server.path_prefix)) {
    const std::size_t size = std::min(secret.size(), telling_part);
    for (std::size_t at = 0; at + size <= text.size(); ++at) {
      if (secret.contains(text.substr(at, size))) masked.replace(at, size, size, '*');
    }
  }
  return masked;
}

std::string OtlpSettings::where() const {
  return fmt::format("http{}://{}", server.tls ? "s" : "", server.address.text());
}

}  // namespace gpumeter::push

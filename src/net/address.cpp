#include "net/address.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace gpumeter::net {

std::string HostPort::text() const {
  return host.contains(':') ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

std::optional<HostPort> parse_host_port(std::string_view text, std::optional<unsigned short> default_port) {
  const bool bracketed = consume(text, "[");
  if (bracketed && !text.contains(']')) return std::nullopt;
  auto [host, rest] = cut(text, bracketed ? "]" : ":");
  if (bracketed && !rest.empty() && !consume(rest, ":")) return std::nullopt;
  const auto port = rest.empty() ? default_port : parse_number<unsigned short>(rest);
  if (!port) return std::nullopt;
  return HostPort{std::string(host), *port};
}

}  // namespace gpumeter::net

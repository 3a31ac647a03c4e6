#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpumeter::net {

struct HostPort {
  std::string host;  ///< empty for every address
  unsigned short port = 0;

  std::string text() const;
};

/// "host:port", "[v6]:port" or ":port". With `default_port`, the port may be left out.
std::optional<HostPort> parse_host_port(std::string_view text, std::optional<unsigned short> default_port = {});

}  // namespace gpumeter::net

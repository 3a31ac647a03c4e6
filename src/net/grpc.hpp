#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/clock.hpp"
#include "base/result.hpp"

namespace gpumeter::net {

struct GrpcCall {
  std::string socket_path;
  std::string method;  ///< "/package.Service/Method"
  std::string message{};
  std::vector<std::pair<std::string, std::string>> metadata{};
  Seconds timeout = 10;
  std::size_t largest_reply = std::size_t{64} << 20U;
};

struct GrpcReply {
  static constexpr unsigned ok = 0;
  static constexpr unsigned not_found = 5;

  unsigned status = ok;
  std::string message{};
};

/// One unary call over cleartext HTTP/2 on a Unix socket, blocking until it is done or has timed out.
Result<GrpcReply> grpc_call(const GrpcCall& call);

}  // namespace gpumeter::net

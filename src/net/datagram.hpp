#pragma once

#include <string>
#include <string_view>

#include "base/fd.hpp"
#include "base/result.hpp"
#include "net/address.hpp"

namespace gpumeter::net {

struct DatagramTarget {
  std::string socket_path{};  ///< a Unix socket; or else UDP to
  HostPort address{};
};

/// One burst of datagrams. It looks the target up anew, so a receiver that has moved or restarted is found.
class DatagramBurst {
 public:
  DatagramBurst(const DatagramTarget& target, Seconds deadline) : target_(target), deadline_(deadline) {}

  /// Over UDP, success means only that no refusal has come back.
  Result<> send(std::string_view datagram);

 private:
  Result<> open_and_send(std::string_view datagram);
  Result<> write(std::string_view datagram) const;

  const DatagramTarget& target_;
  Seconds deadline_;
  Fd socket_;
  unsigned sent_ = 0;
};

}  // namespace gpumeter::net

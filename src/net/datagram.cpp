#include "net/datagram.hpp"

#include <netdb.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <thread>
#include <vector>

namespace gpumeter::net {
namespace {

/// UDP has no brake, and a receiver's usual buffer holds some 90 datagrams.
constexpr unsigned datagrams_in_a_row = 32;
constexpr Seconds pause = 0.005;

constexpr Seconds time_for_a_refusal = 0.02;

struct Endpoint {
  sockaddr_storage address{};
  socklen_t size = 0;
};

Endpoint endpoint_at(const void* address, socklen_t size) {
  Endpoint endpoint{.size = size};
  std::memcpy(&endpoint.address, address, size);
  return endpoint;
}

Result<std::vector<Endpoint>> endpoints_of(const DatagramTarget& target) {
  if (!target.socket_path.empty()) {
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    if (target.socket_path.size() >= sizeof address.sun_path) return std::unexpected(errno_text(ENAMETOOLONG));
    std::ranges::copy(target.socket_path, address.sun_path);
    return std::vector{endpoint_at(&address, sizeof address)};
  }
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_DGRAM;
  addrinfo* list = nullptr;
  const int error =
      getaddrinfo(target.address.host.c_str(), std::to_string(target.address.port).c_str(), &wanted, &list);
  if (error != 0) return std::unexpected(gai_strerror(error));
  std::vector<Endpoint> found;
  for (const addrinfo* one = list; one != nullptr; one = one->ai_next)
    found.push_back(endpoint_at(one->ai_addr, one->ai_addrlen));
  freeaddrinfo(list);
  // A receiver on "localhost" mostly listens on IPv4 alone.
  std::ranges::stable_partition(found, [](const Endpoint& one) { return one.address.ss_family == AF_INET; });
  return found;
}

}  // namespace

Result<> DatagramBurst::send(std::string_view datagram) {
  if (!socket_) return open_and_send(datagram);
  if (++sent_ % datagrams_in_a_row == 0 && target_.socket_path.empty()) std::this_thread::sleep_for(as_duration(pause));
  return write(datagram);
}

Result<> DatagramBurst::open_and_send(std::string_view datagram) {
  const auto endpoints = endpoints_of(target_);
  if (!endpoints) return outcome_of(endpoints);
  Result<> outcome;
  for (const auto& [address, size] : *endpoints) {
    socket_ = Fd(socket(address.ss_family, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    const bool connected = socket_ && connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), size) == 0;
    outcome = connected ? write(datagram) : std::unexpected(errno_text());
    if (!connected || !outcome) continue;
    if (address.ss_family == AF_UNIX || !wait_readable(socket_.get(), steady_now() + time_for_a_refusal)) break;
    if (char unread = 0; recv(socket_.get(), &unread, 1, 0) >= 0 || errno == EAGAIN) break;
    outcome = std::unexpected(errno_text());
  }
  return outcome;
}

Result<> DatagramBurst::write(std::string_view datagram) const {
  while (::send(socket_.get(), datagram.data(), datagram.size(), 0) < 0) {
    if (errno != EAGAIN) return std::unexpected(errno_text());
    std::array<pollfd, 1> room{{{socket_.get(), POLLOUT, 0}}};
    if (steady_now() >= deadline_ || !poll_until(room, deadline_)) return failure("the receiver is not reading");
  }
  return {};
}

}  // namespace gpumeter::net

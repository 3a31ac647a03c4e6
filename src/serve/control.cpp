#include "serve/control.hpp"

#include <sys/epoll.h>
#include <sys/socket.h>

#include "base/log.hpp"
#include "base/text.hpp"

namespace gpumeter {
namespace {

constexpr std::size_t most_clients = 64;

void watch(const Fd& poller, const Fd& socket) {
  epoll_event event{EPOLLIN, {}};
  epoll_ctl(poller.get(), EPOLL_CTL_ADD, socket.get(), &event);
}

bool is_trusted(const Fd& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         (peer.uid == 0 || peer.uid == geteuid());
}

}  // namespace

Control::Control(const std::string& folder) : folder_(folder), socket_(folder) {
  auto listener = socket_.open(control_socket, 0600);
  if (!listener) {
    log::info("local",
              fmt::format("`status`, `health` and `release` will not find this agent, which has no socket in {}: {}",
                          folder, listener.error()));
    return;
  }
  listener_ = std::move(*listener);
  poller_ = Fd(epoll_create1(EPOLL_CLOEXEC));
  watch(poller_, listener_);
}

void Control::admit() {
  while (Fd socket{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)}) {
    if (!is_trusted(socket) || clients_.size() >= most_clients) continue;
    watch(poller_, socket);
    clients_.push_back({std::move(socket)});
  }
}

/// False once the client has gone, or has said what none of ours would.
bool Control::hear(Client& client) {
  std::array<char, 64> line{};
  const auto size = recv(client.socket.get(), line.data(), line.size(), 0);
  if (size <= 0) return size < 0 && errno == EAGAIN;
  const auto [word, time] = cut(trim({line.data(), static_cast<std::size_t>(size)}), " ");
  const auto allowed = parse_number<Seconds>(time);
  if (!allowed || (word != order::hold && word != order::unhold && word != order::release && word != order::resume))
    return false;
  // A release lasts only once it has worked.
  client.holds = word == order::hold || word == order::release;
  if (word == order::resume) released_until_resumed_ = false;
  client.awaited = word;
  client.deadline = steady_now() + *allowed;
  return true;
}

bool Control::is_released() const { return released_until_resumed_ || std::ranges::any_of(clients_, &Client::holds); }

/// It comes once the Snapshot agrees, so that what the caller does next sees the new state.
std::optional<std::string> Control::answer(Client& client, const Agent& agent, const Snapshot& snapshot) {
  const bool shows_release = snapshot.driver.state == DriverState::released;
  if (!client.holds) {
    if (is_released())
      return client.awaited == order::resume ? "a command is still running under `gpumeter release`"
                                             : std::string(order::done);
    const bool is_back = !shows_release && std::ranges::count(snapshot.gpus, GpuState::released, &Gpu::state) == 0;
    return is_back || steady_now() >= client.deadline ? std::optional(std::string(order::done)) : std::nullopt;
  }
  if (shows_release && agent.holder().empty()) {
    released_until_resumed_ = released_until_resumed_ || client.awaited == order::release;
    client.holds = client.awaited == order::hold;
    return std::string(order::done);
  }
  if (steady_now() < client.deadline) return std::nullopt;
  client.holds = false;
  return agent.holder();
}

Seconds Control::deadline() const {
  Seconds first = never;
  for (const Client& client : clients_) first = client.awaited.empty() ? first : std::min(first, client.deadline);
  return first;
}

void Control::show_sign() {
  if (is_released() == sign_.has_value()) return;
  sign_.reset();
  sign_listener_ = is_released() ? sign_.emplace(folder_).open(released_socket, 0666).value_or(Fd()) : Fd();
}

void Control::step(bool readable, Agent& agent, const LatestSnapshot& latest) {
  if (readable) {
    admit();
    for (auto client = clients_.begin(); client != clients_.end();)
      client = hear(*client) ? std::next(client) : clients_.erase(client);
  }
  show_sign();
  for (Client& client : clients_) {
    const auto reply = client.awaited.empty() ? std::nullopt : answer(client, agent, *latest.get());
    if (!reply) continue;
    client.awaited.clear();
    const std::string line = *reply + "\n";
    send(client.socket.get(), line.data(), line.size(), MSG_NOSIGNAL);
  }
  show_sign();
  agent.set_released(is_released());
}

}  // namespace gpumeter

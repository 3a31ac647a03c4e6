#pragma once

#include <list>

#include "agent/agent.hpp"
#include "serve/local_socket.hpp"

namespace gpumeter {

/// What `release` and `resume` say to an agent: one of these, a space and the seconds that it may take, on a line. The
/// answer is a line too, which is `done` or says why not.
namespace order {
constexpr std::string_view hold = "hold";  ///< let go until `unhold`, or until this connection closes
constexpr std::string_view unhold = "unhold";
constexpr std::string_view release = "release";  ///< let go until `resume`
constexpr std::string_view resume = "resume";
constexpr std::string_view done = "done";
}  // namespace order

/// The agent's end of that, for its own user and root alone.
class Control {
 public:
  explicit Control(const std::string& folder);

  /// Call `step` when it is readable, by the deadline, and after each of the agent's steps.
  int fd() const { return poller_.get(); }
  Seconds deadline() const;
  void step(bool readable, Agent& agent, const LatestSnapshot& latest);

 private:
  struct Client {
    Fd socket;
    std::string awaited{};  // the order that has no answer yet
    Seconds deadline = 0;
    bool holds = false;
  };

  void admit();
  bool hear(Client& client);
  std::optional<std::string> answer(Client& client, const Agent& agent, const Snapshot& snapshot);
  bool is_released() const;
  void show_sign();

  std::string folder_;
  LocalSocket socket_;
  std::optional<LocalSocket> sign_;
  Fd sign_listener_;
  Fd listener_;
  Fd poller_;
  std::list<Client> clients_;
  bool released_until_resumed_ = false;
};

}  // namespace gpumeter

#pragma once

#include <memory>
#include <optional>

#include "agent/config.hpp"
#include "base/child.hpp"
#include "probe/board.hpp"
#include "probe/protocol.hpp"

namespace gpumeter {

probe::Plan plan_for(const AgentConfig& config);

/// One run of the probe, seen from its parent.
class ProbeProcess {
 public:
  struct Call {
    unsigned lane;
    nvml::Fn function;
    Seconds since;
  };

  static Result<std::unique_ptr<ProbeProcess>> start(const probe::Plan& plan, const DriverConfig& driver);
  ProbeProcess(Child child, Fd socket, probe::SharedBoard board);

  probe::Channel& channel() { return channel_; }
  const probe::Board& board() const { return *board_; }

  /// The call that a thread is in, or was in when the probe died.
  std::optional<Call> call_in(unsigned lane) const;
  std::optional<Call> crashed_call() const;

  /// The call that has lasted longest. Waiting for events does not count.
  std::optional<Call> longest_call() const;

  /// Asks the probe to shut the driver down and end. Killing a process inside the driver can wedge a GPU, so that
  /// comes only after a grace.
  void ask_to_end();

  /// Call now and then after `ask_to_end`. True once the process is gone.
  bool has_ended();

  /// Whether it has outlived SIGKILL, as a process that is stuck in the kernel does.
  bool is_unkillable() const;

  /// Asks it to end, and waits until it has or has proved unkillable.
  void end();

  bool wait_until(Seconds deadline) { return child_.wait_until(deadline); }
  const Child& child() const { return child_; }

 private:
  Child child_;
  probe::Channel channel_;
  probe::SharedBoard board_;
  std::optional<Seconds> asked_at_;
};

}  // namespace gpumeter

#include "agent/probe_process.hpp"

#include <sys/socket.h>

#include <csignal>

namespace gpumeter {
namespace {

// The probe gives its threads 1 s. With these, the agent is gone within 2 s of being told to stop.
constexpr Seconds kill_after = 1.3;
constexpr Seconds give_up_after = 1.6;

}  // namespace

probe::Plan plan_for(const AgentConfig& config) {
  return {.library = config.driver.library,
          .rootfs = config.paths.rootfs,
          .procfs = config.paths.procfs,
          .sysfs = config.paths.sysfs,
          .interval = config.interval,
          .wanted = config.needs.readings,
          .use_gpm = config.driver.use_gpm,
          .check_bus = config.needs.health,
          .denials = config.needs.denials};
}

Result<std::unique_ptr<ProbeProcess>> ProbeProcess::start(const probe::Plan& plan, const DriverConfig& driver) {
  auto board = probe::SharedBoard::create();
  if (!board) return std::unexpected(board.error());
  std::array<int, 2> pair{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair.data()) != 0)
    return failure("no socket: {}", errno_text());
  Fd ours(pair[0]);
  const Fd theirs(pair[1]);
  // /proc/self/exe is this very binary even after an upgrade has replaced the file.
  const auto child = Child::start({"/proc/self/exe",
                                   {"gpumeter", "probe"},
                                   driver.environment,
                                   {{theirs.get(), probe::channel_fd}, {board->fd(), probe::board_fd}}});
  if (!child) return std::unexpected(child.error());
  auto process = std::make_unique<ProbeProcess>(*child, std::move(ours), std::move(*board));
  process->channel().send(plan);
  return process;
}

ProbeProcess::ProbeProcess(Child child, Fd socket, probe::SharedBoard board)
    : child_(child), channel_(std::move(socket)), board_(std::move(board)) {}

std::optional<ProbeProcess::Call> ProbeProcess::call_in(unsigned lane) const {
  const probe::Board::Lane& state = board_->lanes.at(lane);
  const Call call{lane, state.function, state.entered_at};
  return call.since > 0 && call.function < nvml::Fn::end ? std::optional(call) : std::nullopt;
}

std::optional<ProbeProcess::Call> ProbeProcess::crashed_call() const {
  for (unsigned lane = 0; lane < probe::lane_count; ++lane) {
    if (board_->lanes.at(lane).crashed) return call_in(lane);
  }
  return std::nullopt;
}

std::optional<ProbeProcess::Call> ProbeProcess::longest_call() const {
  std::optional<Call> longest;
  for (unsigned lane = 0; lane < probe::event_lane; ++lane) {
    const auto call = call_in(lane);
    if (call && (!longest || call->since < longest->since)) longest = call;
  }
  return longest;
}

void ProbeProcess::ask_to_end() {
  if (asked_at_) return;
  asked_at_ = steady_now();
  shutdown(channel_.fd(), SHUT_RDWR);
}

bool ProbeProcess::has_ended() {
  if (child_.wait_until(0)) return true;
  if (asked_at_ && steady_now() > *asked_at_ + kill_after) child_.signal(SIGKILL);
  return false;
}

bool ProbeProcess::is_unkillable() const { return asked_at_ && steady_now() > *asked_at_ + give_up_after; }

void ProbeProcess::end() {
  ask_to_end();
  while (!has_ended() && !is_unkillable()) child_.wait_until(steady_now() + 0.01);
}

}  // namespace gpumeter

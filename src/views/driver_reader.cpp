#include "views/driver_reader.hpp"

#include <cmath>

#include "base/log.hpp"
#include "serve/local_socket.hpp"

namespace gpumeter::views {
namespace {

AgentConfig quietly(AgentConfig config) {
  log::configure(log::Level::error, log::Format::text);
  config.paths.runtime.clear();
  return config;
}

}  // namespace

DriverReader::DriverReader(Host host) : host_(std::move(host)), agent_(quietly(host_.config), latest_) {}

Result<SnapshotPtr> DriverReader::first(Seconds timeout) {
  const bool asks_x_server = !host_.config.x_display.empty();
  const Seconds patience_with_sources = asks_x_server ? 2 : 0.3;
  const Seconds deadline = steady_now() + timeout;
  if (auto whole = until(&Snapshot::has_every_gpu, deadline); !whole) return whole;
  const auto named = [&](const Snapshot& snapshot) {
    const bool settled = !snapshot.attribution.settling || !(host_.config.needs.has_owners() || asks_x_server);
    return snapshot.has_every_gpu() && (settled || snapshot.driver.state != DriverState::ok);
  };
  return until(named, std::min(deadline, steady_now() + patience_with_sources));
}

Result<SnapshotPtr> DriverReader::next(int stop_fd) {
  latest_.note_viewer();
  const SnapshotPtr last = latest_.get();
  return until([&](const Snapshot& snapshot) { return &snapshot != last.get(); }, INFINITY, stop_fd);
}

Result<SnapshotPtr> DriverReader::until(const std::function<bool(const Snapshot&)>& enough, Seconds deadline,
                                        int stop_fd) {
  while (!enough(*latest_.get()) && steady_now() < deadline) {
    agent_.set_released(any_agent_is_released(host_.config.agent_folders));
    std::array<pollfd, 1> stop{{{stop_fd, POLLIN, 0}}};
    if (auto stepped = agent_.step(stop, deadline); !stepped) return std::unexpected(stepped.error());
    if (stop[0].revents != 0) return nullptr;
  }
  return latest_.get();
}

}  // namespace gpumeter::views

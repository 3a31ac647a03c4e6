#include "views/driver_reader.hpp"

#include "base/log.hpp"

namespace gpumeter::views {
namespace {

AgentConfig quietly(AgentConfig config) {
  log::configure(log::Level::error, log::Format::text);
  config.paths.runtime.clear();
  return config;
}

bool has_every_gpu(const Snapshot& snapshot) {
  const DriverState state = snapshot.driver.state;
  // A driver that is slow to start, or that has crashed in one call, may yet answer.
  const bool may_come = state == DriverState::starting || state == DriverState::crashed ||
                        (state == DriverState::stalled && snapshot.gpus.empty());
  const bool attached = state == DriverState::ok || state == DriverState::stalled;
  return !may_come && (!attached || snapshot.gpus.size() >= snapshot.driver.gpu_count);
}

}  // namespace

DriverReader::DriverReader(Host host) : host_(std::move(host)), agent_(quietly(host_.config), latest_) {}

Result<SnapshotPtr> DriverReader::first(Seconds timeout) {
  constexpr Seconds patience_with_owners = 0.3;
  Seconds deadline = steady_now() + timeout;
  while (steady_now() < deadline) {
    const SnapshotPtr snapshot = latest_.get();
    if (has_every_gpu(*snapshot)) {
      const bool named = !snapshot->attribution.settling || !host_.config.needs.has_owners();
      if (named || snapshot->driver.state != DriverState::ok) return snapshot;
      deadline = std::min(deadline, steady_now() + patience_with_owners);
    }
    if (auto stepped = agent_.step({}, deadline); !stepped) return std::unexpected(stepped.error());
  }
  return latest_.get();
}

Result<SnapshotPtr> DriverReader::next(int stop_fd) {
  latest_.note_viewer();
  for (const SnapshotPtr last = latest_.get(); latest_.get() == last;) {
    std::array<pollfd, 1> stop{{{stop_fd, POLLIN, 0}}};
    if (auto stepped = agent_.step(stop); !stepped) return std::unexpected(stepped.error());
    if (stop[0].revents != 0) return nullptr;
  }
  return latest_.get();
}

}  // namespace gpumeter::views

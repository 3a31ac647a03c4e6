#include <csignal>

#include "agent/probe_process.hpp"
#include "cli/commands.hpp"

namespace gpumeter::cli {
namespace {

/// For initialising, and for rounds that ask a slow driver several hundred questions per GPU.
constexpr Seconds extra_time = 120;

Result<std::string> await_recording(ProbeProcess& process, int stop_fd, Seconds deadline) {
  while (true) {
    std::array<pollfd, 2> watched{{{stop_fd, POLLIN, 0}, {process.channel().fd(), POLLIN, 0}}};
    if (!poll_until(watched, deadline)) {
      const auto call = process.longest_call();
      return failure("the driver has stalled in {}", call ? nvml::symbol_of(call->function) : "loading");
    }
    if (watched[0].revents != 0) return failure("interrupted");
    auto messages = process.channel().receive();
    if (!messages) {
      const auto call = process.crashed_call();
      return call ? failure("the library crashed in {}", nvml::symbol_of(call->function))
                  : failure("the probe ended early");
    }
    for (probe::Message& message : *messages) {
      if (auto* recording = std::get_if<probe::Recording>(&message)) return std::move(recording->scenario);
      const auto* status = std::get_if<DriverStatus>(&message);
      if (status != nullptr && status->state != DriverState::ok)
        return failure("{}: {}", name_of(status->state), status->detail);
    }
  }
}

}  // namespace

Result<> record(const RecordOptions& options) {
  const Fd stop = signal_fd({SIGTERM, SIGINT, SIGHUP});
  auto host = choose_host(options.host);
  if (!host) return std::unexpected(host.error());
  host->config.interval = 1;
  for (std::size_t i = 0; i < reading_count; ++i) host->config.needs.readings.add(static_cast<Reading>(i));
  probe::Plan plan = plan_for(host->config);
  plan.record_for = options.duration;

  const auto process = ProbeProcess::start(plan, host->config.driver);
  if (!process) return std::unexpected(process.error());
  const auto scenario = await_recording(**process, stop.get(), steady_now() + options.duration + extra_time);
  (*process)->end();
  if (!scenario) return failure("nothing was recorded: {}", scenario.error());
  if (auto written = write_file(options.file, *scenario); !written) return written;
  fmt::print("Saved {0}. Replay it with: gpumeter serve --demo={0}\n", options.file);
  return {};
}

}  // namespace gpumeter::cli

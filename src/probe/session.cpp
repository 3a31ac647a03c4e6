#include "probe/session.hpp"

#include <algorithm>
#include <deque>

#include "base/files.hpp"
#include "base/text.hpp"
#include "probe/bus.hpp"
#include "probe/events.hpp"
#include "probe/record/record.hpp"
#include "probe/sweeper.hpp"
#include "probe/units.hpp"

namespace gpumeter::probe {
namespace {

constexpr Seconds least_recount_period = 5;

DriverStatus explain_failure(const Session& session, Fn call, Return code) {
  const std::string answer = fmt::format("{} answered {}", nvml::symbol_of(call), nvml::name_of(code));
  if (const auto problem = session.library.scenario_problem(); !problem.empty()) {
    return {DriverState::failed, valid_utf8(problem), true, true};
  }
  DriverStatus status{DriverState::failed, answer, session.library.simulated()};
  const bool module_loaded = access(under(session.plan.procfs, "driver/nvidia").c_str(), F_OK) == 0;
  if (code == Return::driver_not_loaded || code == Return::library_not_found) {
    status.state = DriverState::not_loaded;
  } else if (code == Return::lib_rm_version_mismatch) {
    const auto module = read_file(under(session.plan.sysfs, "module/nvidia/version")).value_or("unknown");
    status.state = DriverState::version_mismatch;
    status.detail = fmt::format("{}: the library is {} and the kernel module is {}; reload the module or reboot",
                                answer, session.library.path(), trim(module));
  } else if (code == Return::no_permission || code == Return::operating_system ||
             (code == Return::unknown && module_loaded)) {
    status.state = DriverState::denied;
    status.detail += ": check access to /dev/nvidia*; a container that has lost it must be recreated";
  }
  status.detail = valid_utf8(status.detail);
  return status;
}

DriverStatus describe(const Session& session, Caller& driver, unsigned gpu_count) {
  const auto cuda = driver.get<Fn::cuda_version>().value_or(0);
  return {.state = DriverState::ok,
          .simulated = session.library.simulated(),
          .version = driver.text<Fn::driver_version>().value_or(""),
          .nvml_version = driver.text<Fn::nvml_version>().value_or(""),
          .cuda_number = static_cast<unsigned>(std::max(cuda, 0)),
          .gpu_count = std::min(gpu_count, most_gpus)};
}

/// Other threads read the GPUs. This one reads the units, and ends the probe if GPUs come or go.
void sample(Session& session, Caller& driver, unsigned gpu_count) {
  session.events = driver.get<Fn::event_set_create>().value_or(nullptr);
  {
    std::deque<Worker> workers;
    for (unsigned index = 0; index < std::min(gpu_count, most_gpus); ++index) workers.emplace_back(session, index);
    Sweeper sweeper(session, workers);
    const EventWatcher watcher(session, workers);
    session.demand.on_change([&] {
      std::ranges::for_each(workers, &Worker::refresh);
      sweeper.wake();
    });

    const auto units =
        session.plan.wanted.has(Reading::unit_temperature) ? find_units(driver) : std::vector<nvml::Unit>{};
    const Seconds period =
        units.empty() ? std::max(session.plan.interval, least_recount_period) : session.plan.interval;
    while (true) {
      for (unsigned index = 0; index < units.size(); ++index)
        session.channel.send(read_unit(driver, units[index], index));
      if (!session.ending.sleep_until(session.next_tick(period))) break;
      const auto count = driver.get<Fn::device_count>();
      if (count ? *count != gpu_count : ends_session(count.error())) break;
    }
    session.demand.on_change({});
    session.ending.stop();
    for (Worker& worker : workers) worker.stop();
  }
  if (session.events != nullptr) driver.call<Fn::event_set_free>(session.events);
}

}  // namespace

void run_session(const Plan& plan, Demand& demand, Board& board, Channel& channel, Alarm& ending) {
  const auto library = nvml::Library::load(plan.library, plan.rootfs);
  if (!library) return channel.send(DriverStatus{DriverState::no_library, valid_utf8(library.error())});
  Session session{plan, demand, *library, board, channel, ending};
  Caller driver = session.caller(control_lane);

  Return code = driver.call<Fn::init_with_flags>(nvml::init_without_gpus);
  if (code == Return::function_not_found) code = driver.call<Fn::init>();
  if (code != Return::success) return channel.send(explain_failure(session, Fn::init_with_flags, code));

  if (const auto count = driver.get<Fn::device_count>()) {
    DriverStatus status = describe(session, driver, *count);
    if (plan.check_bus) add_bus_facts({plan.rootfs, plan.procfs, plan.sysfs, ""}, status);
    session.version = DriverVersion::parse(status.version);
    session.gpu_count = *count;
    session.started_at = steady_now();
    channel.send(status);
    if (plan.record_for > 0) {
      channel.send(Recording{record(session, driver, status.gpu_count)});
    } else {
      sample(session, driver, *count);
    }
  } else {
    channel.send(explain_failure(session, Fn::device_count, count.error()));
  }
  driver.call<Fn::shutdown>();
}

}  // namespace gpumeter::probe

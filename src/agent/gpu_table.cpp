#include "agent/gpu_table.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/log.hpp"
#include "nvml/functions.hpp"
#include "probe/bus.hpp"

namespace gpumeter {
namespace {

/// A driver that gives new junk for a UUID each time must not grow the table for ever.
constexpr std::size_t most_records = 256;

/// Names the readings that the driver refused or got wrong. Returns how many were junk.
unsigned report_problems(const Identity& identity, const Readings& readings) {
  std::vector<std::string> problems;
  unsigned invalid = 0;
  for (const Readings::Entry& entry : readings.entries()) {
    if (entry.present() || entry.absence == Absence::pending) continue;
    invalid += entry.absence == Absence::invalid ? 1 : 0;
    auto problem = fmt::format("{} ({})", info(entry.slot.reading).id, name_of(entry.absence));
    if (problems.empty() || problems.back() != problem) problems.push_back(std::move(problem));
  }
  if (!problems.empty()) {
    log::info(fmt::format("GPU {} readings", identity.index), fmt::format("left out: {}", fmt::join(problems, ", ")));
  }
  return invalid;
}

Readings meters_in(Readings readings) {
  readings.keep_if([](Slot slot) { return info(slot.reading).kind == Kind::meter; });
  return readings;
}

void report_state(const Gpu& gpu) {
  if (gpu.state == GpuState::no_driver || is_resting(gpu.state)) return;
  const auto topic = fmt::format("GPU {} {}", gpu.identity.index, gpu.identity.uuid);
  if (gpu.up()) return log::recovered(topic, "up again");
  log::warn(topic, gpu.state_text());
}

}  // namespace

void GpuTable::begin_session(const DriverStatus& driver) {
  gpu_count_ = driver.gpu_count;
  on_bus_ = driver.on_bus;
  session_began_ = steady_now();
  std::erase_if(records_, [&](const Record& record) {
    return record.identity.uuid.empty() && record.identity.index >= gpu_count_;
  });
  for (Record& record : records_) record.index.reset();
}

GpuTable::Record* GpuTable::holder_of(unsigned index) {
  const auto found = std::ranges::find(records_, std::optional(index), &Record::index);
  return found == records_.end() ? nullptr : &*found;
}

void GpuTable::identify(Identity identity) {
  auto known = std::ranges::find_if(records_, [&](const Record& record) {
    return record.identity.uuid == identity.uuid && (!identity.uuid.empty() || record.identity.index == identity.index);
  });
  const bool taken = known != records_.end() && known->index && known->index != identity.index && known->identified;
  if (taken) {
    // Two GPUs with one UUID: the driver's text is junk, and they must not be mistaken for each other.
    identity.uuid.clear();
    return identify(std::move(identity));
  }
  if (Record* former = holder_of(identity.index)) former->index.reset();
  std::erase_if(records_, [&](const Record& record) {
    return !identity.uuid.empty() && record.identity.uuid.empty() && record.identity.index == identity.index;
  });
  Record& record = known != records_.end() ? *known : add(identity);
  record.index = identity.index;
  record.identified = true;
  record.identity = std::move(identity);
}

/// Once a total has been carried past a restart of the driver's counter, the next agent must start it at 0. If it
/// started at the driver's lower count, Prometheus would take all of that count for new use.
GpuTable::Record& GpuTable::add(Identity identity) {
  if (records_.size() >= most_records) records_.erase(std::ranges::min_element(records_, {}, &Record::heard_at));
  const std::string& folder = config_.paths.runtime;
  const bool from_zero = !folder.empty() && (access(state_file(folder, "carried", identity).c_str(), F_OK) == 0 ||
                                             access(folder.c_str(), W_OK) != 0);
  return *records_.insert(records_.end(),
                          {.identity = std::move(identity), .heard_at = steady_now(), .meters = Meters(from_zero)});
}

GpuTable::Record* GpuTable::record_on(PciAddress address) {
  Record* found = nullptr;
  for (Record& record : records_) {
    // A GPU that was replaced has left its slot to one that is listed now.
    if (PciAddress::parse(record.identity.pci_bus_id) == address && (found == nullptr || record.index)) found = &record;
  }
  return found;
}

GpuTable::Record& GpuTable::record_at(unsigned index) {
  if (Record* holder = holder_of(index)) return *holder;
  auto last = std::ranges::find_if(
      records_, [&](const Record& record) { return !record.index && record.identity.index == index; });
  if (last == records_.end()) last = records_.insert(records_.end(), {.identity = {index}, .heard_at = session_began_});
  last->index = index;
  last->identified = false;
  return *last;
}

std::string GpuTable::state_file(const std::string& folder, std::string_view kind, const Identity& gpu) {
  return under(folder, fmt::format("{}-{:x}", kind, std::hash<std::string>{}(gpu.uuid)));
}

Increases GpuTable::carry_meters(Record& record, GpuSample& sample) {
  const bool had_jumped = record.meters.has_jumped();
  Increases increases = record.meters.apply(sample);
  if (record.meters.has_jumped() && !had_jumped && !config_.paths.runtime.empty())
    static_cast<void>(write_file(state_file(config_.paths.runtime, "carried", record.identity), ""));
  return increases;
}

GpuTable::Record& GpuTable::take(GpuSample sample, Increases& increases) {
  Record& record = record_at(sample.index);
  record.heard_at = steady_now();
  if (record.heard_at - sample.taken_at <= config_.shelf_life()) record.stuck_in.clear();
  if (sample.state == GpuState::up) {
    record.good_at = sample.taken_at;
    invalid_readings_ += report_problems(record.identity, sample.readings);
    if (config_.needs.driver_counts) record.driver_counts = meters_in(sample.readings);
    if (config_.needs.tallies) record.tally.take(sample, config_.interval, config_.needs);
    const Value joules = sample.readings.get(Reading::energy);
    if (config_.needs.ledger || config_.needs.health) increases = carry_meters(record, sample);
    if (joules) increases.driver_joules = *joules;
  }
  record.sample = std::move(sample);
  return record;
}

bool GpuTable::all_heard_since(Seconds time) const {
  const Seconds behind = steady_now() - config_.shelf_life();
  const auto settled = std::ranges::count_if(records_, [&](const Record& record) {
    return record.index && ((record.sample && record.heard_at >= time) || record.heard_at < behind);
  });
  return settled >= gpu_count_;
}

Seconds GpuTable::next_expiry() const {
  const Seconds now = steady_now();
  Seconds next = never;
  const auto consider = [&](Seconds time) {
    if (time + config_.shelf_life() >= now) next = std::min(next, time + config_.shelf_life());
  };
  consider(session_began_);
  for (const Record& record : records_) consider(record.sample ? record.sample->taken_at : record.heard_at);
  return next;
}

bool GpuTable::all_found() const {
  return std::ranges::count_if(records_, [](const Record& record) { return record.index.has_value(); }) >= gpu_count_;
}

/// Adds the GPUs that only the kernel knows, numbered after the rest, and drops those that were replaced or
/// given to a VM.
void GpuTable::compare_with_bus() {
  const auto has_no_address = [](const Record& record) { return record.index && record.identity.pci_bus_id.empty(); };
  if (!all_found() || std::ranges::any_of(records_, has_no_address)) return;
  unsigned index = gpu_count_;
  for (Identity& gpu : std::exchange(on_bus_, {})) {
    if (record_on(PciAddress::parse(gpu.pci_bus_id).value_or(PciAddress{})) != nullptr) continue;
    while (std::ranges::any_of(records_, [&](const Record& other) { return other.identity.index == index; })) ++index;
    gpu.index = index;
    add(std::move(gpu)).sample = {.state = GpuState::missing};
  }
  std::erase_if(records_, [&](const Record& record) {
    const auto address = record.index ? std::nullopt : PciAddress::parse(record.identity.pci_bus_id);
    return address && (record_on(*address)->index || probe::Bus(config_.paths.sysfs).is_passed_through(*address));
  });
}

GpuState GpuTable::state_of(const Record& record, DriverState driver, Seconds now) {
  if (is_resting(driver)) return driver == DriverState::released ? GpuState::released : GpuState::asleep;
  const bool interrupted = driver == DriverState::stalled || driver == DriverState::crashed;
  if (driver != DriverState::ok && !interrupted) return GpuState::no_driver;
  const bool never_listed = record.sample && record.sample->state == GpuState::missing;
  if (!record.index && all_found()) return never_listed ? GpuState::missing : GpuState::lost;
  // A GPU stays as it was while a new probe has yet to reach it.
  const bool awaited = record.heard_at < session_began_ && now - session_began_ <= config_.shelf_life();
  if (awaited && record.shown != GpuState::up && record.shown != GpuState::crashed) return record.shown;
  const bool fresh = record.sample && now - record.sample->taken_at <= config_.shelf_life();
  if (fresh || (awaited && record.sample && record.sample->state != GpuState::up)) return record.sample->state;
  return driver == DriverState::crashed ? GpuState::crashed : GpuState::stalled;
}

bool GpuTable::is_sure_of_fault(const Record& record, const Gpu& gpu, Seconds now) const {
  if (gpu.state == GpuState::stalled) {
    // With no call in progress, it is the host that is not running the probe.
    const bool attaching =
        gpu.failed_call == nvml::symbol_of(nvml::Fn::device_by_index) || gpu.failed_call.starts_with("nvmlInit");
    return !gpu.failed_call.empty() && (!attaching || now - session_began_ > slowest_attach);
  }
  // When all fail at once, a container may have lost its devices. The next probe will tell.
  if (record.good_at < session_began_) return gpu.failed_answer != "TIMEOUT";
  const auto answers = [](const Record& other) { return other.shown == GpuState::up; };
  return gpu.sample_age > config_.shelf_life() && std::ranges::any_of(records_, answers);
}

void GpuTable::present(DriverState driver, const std::function<std::string(unsigned)>& call_blocking,
                       const std::function<void(Record&, Gpu)>& visit) {
  const Seconds now = steady_now();
  if (now - session_began_ > config_.shelf_life() && !is_resting(driver)) {
    for (unsigned index = 0; index < gpu_count_; ++index) record_at(index);
  }
  if (driver == DriverState::ok) compare_with_bus();
  records_.sort([](const Record& a, const Record& b) { return a.identity.index < b.identity.index; });
  for (Record& record : records_) {
    if (!record.sample && now - record.heard_at <= config_.shelf_life()) continue;  // its first sample is on its way
    Gpu gpu{.identity = record.identity, .state = state_of(record, driver, now)};
    if (config_.needs.tallies) gpu.tallies = record.tally.at(now, config_.needs);
    if (record.good_at) gpu.sample_age = now - *record.good_at;
    if (gpu.state == GpuState::stalled) {
      if (auto call = record.index ? call_blocking(*record.index) : ""; !call.empty())
        record.stuck_in = std::move(call);
      gpu.failed_call = record.stuck_in;
    } else if (record.sample && record.sample->state == gpu.state) {
      gpu.failed_call = record.sample->failed_call;
      gpu.failed_answer = record.sample->failed_answer;
      gpu.denials = record.sample->denials;
      gpu.readings = record.sample->readings;
      gpu.slices = record.sample->slices;
      gpu.texts = record.sample->texts;
      gpu.asked = record.sample->asked;
      gpu.events_watched = record.sample->events_watched;
      if (gpu.up()) gpu.driver_counts = record.driver_counts;
    }
    gpu.fault_is_sure = !gpu.up() && is_sure_of_fault(record, gpu, now);
    if (std::exchange(record.shown, gpu.state) != GpuState::up || !gpu.up()) report_state(gpu);
    visit(record, std::move(gpu));
  }
}

}  // namespace gpumeter

#include "agent/health_keeper.hpp"

#include <fmt/core.h>

#include "base/log.hpp"
#include "health/xids.hpp"

namespace gpumeter {
namespace {

/// The hardware faults, whose counts start at 0 once there is a source that would tell of them.
constexpr std::array told_by_both{48U, 64U, 74U, 94U, 95U};
constexpr std::array told_by_log{79U, 119U, 120U};

health::XidBook::Time now() { return {steady_now(), wall_now()}; }

void report(const Gpu& gpu) {
  const auto topic = fmt::format("GPU {} health", gpu.identity.index);
  if (gpu.health.status == HealthStatus::good) return log::recovered(topic, "good again");
  // A GPU that does not answer has a line of its own.
  if (gpu.up()) log::warn(topic, fmt::format("{}: {}", name_of(gpu.health.status), gpu.health.problems.front().text));
}

}  // namespace

HealthKeeper::HealthKeeper(const AgentConfig& config, GpuTable& gpus, Bookkeeper& books)
    : config_(config), gpus_(gpus), books_(books), epoch_(driver_epoch(config.paths)) {
  if (config.needs.health || config.needs.tallies) log_ = KernelLog(config.paths.rootfs);
}

HealthKeeper::News HealthKeeper::read_log() {
  News news;
  for (health::KernelNews& one : log_.read()) {
    news.any = true;
    auto* line = std::get_if<health::KernelXid>(&one);
    if (line == nullptr) {
      note_reload();
      strays_.clear();
    } else if (take(*line)) {
      news.alarming = news.alarming || health::meaning_of(line->code, line->fatal()).spoils_verdict();
    }
  }
  return news;
}

void HealthKeeper::place_strays() {
  for (const health::KernelXid& line : std::exchange(strays_, {})) take(line);
}

bool HealthKeeper::take(const health::KernelXid& line) {
  GpuTable::Record* record = gpus_.record_on(line.gpu);
  if (record == nullptr) {
    constexpr std::size_t most_strays = 64;
    if (strays_.size() >= most_strays) strays_.erase(strays_.begin());
    strays_.push_back(line);
    return false;
  }
  const OwnerPtr owner = line.pid != 0 ? books_.owner_of(*record, line.pid, line.command) : nullptr;
  if (!record->health.xids.take(line, owner, now())) return false;
  announce(*record, {record->identity.index, line.code, line.gpu_instance});
  return true;
}

void HealthKeeper::take(const XidEvent& event) {
  GpuTable::Record& record = gpus_.record_at(event.gpu_index);
  if (record.health.xids.take(event, now())) announce(record, event);
}

void HealthKeeper::announce(GpuTable::Record& record, const XidEvent& event) {
  if (config_.needs.tallies) record.tally.take(event, steady_now(), config_.needs);
  log::warn(fmt::format("GPU {} XID {}", record.identity.index, event.code),
            health::meaning_of(event.code, false).text);
}

void HealthKeeper::note_reload() {
  epoch_ = driver_epoch(config_.paths);
  for (GpuTable::Record& record : gpus_.records()) record.note_reset(steady_now());
}

void HealthKeeper::take(const DriverStatus& status) {
  if (driver_epoch(config_.paths) != epoch_) note_reload();
  // NVML also says this when the only GPU has died, so it counts as a reload only for one that comes back.
  if (status.state != DriverState::not_loaded) return;
  for (GpuTable::Record& record : gpus_.records()) record.health.unloaded_at = steady_now();
}

/// A view that reads the driver itself has what the agents have left, and writes nothing.
void HealthKeeper::recall(GpuTable::Record& record) {
  GpuTable::Health& health = record.health;
  if (record.identity.uuid.empty() || std::exchange(health.has_recalled, true)) return;
  const bool is_view = config_.paths.runtime.empty();
  for (const std::string& folder : is_view ? std::span(config_.agent_folders) : std::span(&config_.paths.runtime, 1)) {
    FaultFile file(GpuTable::state_file(folder, "faults", record.identity));
    health.resets.joules = std::max(health.resets.joules, file.load(epoch_, health.xids));
    if (!is_view) health.file = std::move(file);
  }
}

void HealthKeeper::take(GpuTable::Record& record, const Increases& increases, Seconds detached_at) {
  GpuTable::Health& health = record.health;
  // An XID from after the last look may be the reset's own failure, so it stands.
  const Seconds last_look_at = std::max(std::exchange(health.looked_at, steady_now()), detached_at);
  if (record.sample->state != GpuState::up) return;
  if (config_.needs.health) recall(record);
  if (const auto unloaded_at = std::exchange(health.unloaded_at, std::nullopt)) record.note_reset(*unloaded_at);
  if (const auto joules = increases.driver_joules) {
    const bool believed = joules == record.meters.believed_joules().value_or(*joules);
    if (const auto reset = health.resets.take({*joules, believed, record.sample->span == 0, last_look_at}))
      record.note_reset(*reset);
  }
  if (!config_.needs.health) return;
  const auto expect = [&](unsigned code) { health.xids.expect(code); };
  if (log_.problem().empty() || record.sample->events_watched) std::ranges::for_each(told_by_both, expect);
  if (log_.problem().empty()) std::ranges::for_each(told_by_log, expect);
}

double HealthKeeper::links_of_peers(const Identity& gpu) const {
  double most = 0;
  for (const GpuTable::Record& peer : gpus_.records()) {
    if (peer.sample && peer.identity.name == gpu.name)
      most = std::max(most, peer.sample->readings.get(Reading::nvlink_links_up).value_or(0));
  }
  return most;
}

void HealthKeeper::present(GpuTable::Record& record, Gpu& gpu) {
  if (!config_.needs.health) return;
  recall(record);
  GpuTable::Health& health = record.health;
  health.xids.present(gpu, wall_now());
  if (health.file) health.file->save(gpu, epoch_, health.resets.joules);
  const bool all_links_up = gpu.readings.get(Reading::nvlink_links_up) == gpu.readings.get(Reading::nvlink_links);
  gpu.health = health.judge.judge(gpu, all_links_up ? 0 : links_of_peers(gpu.identity));
  const bool is_good = gpu.health.status == HealthStatus::good;
  if (!std::exchange(health.was_good, is_good) || !is_good) report(gpu);
}

}  // namespace gpumeter

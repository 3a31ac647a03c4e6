#include "agent/bookkeeper.hpp"

#include <algorithm>

namespace gpumeter {
namespace {

bool is_up(const GpuTable::Record& record) { return record.sample && record.sample->state == GpuState::up; }

/// A GPU that is gone keeps its allocations, unless another now has the minor or the slot that they go by.
bool is_replaced(const GpuTable::Record& record, const std::list<GpuTable::Record>& all) {
  const Identity& old = record.identity;
  return !record.index && std::ranges::any_of(all, [&](const GpuTable::Record& other) {
    return other.index &&
           ((old.minor && old.minor == other.identity.minor) || old.pci_bus_id == other.identity.pci_bus_id);
  });
}

/// Returns the processes that were there before. Both lists are in order of pid.
std::vector<Process> replace_processes(GpuTable::Record& record, std::vector<Process> processes) {
  constexpr std::ptrdiff_t most_departed = 1024;
  record.processes.swap(processes);
  auto present = record.processes.begin();
  for (const Process& former : processes) {
    while (present != record.processes.end() && present->use.pid < former.use.pid) ++present;
    const bool stays = present != record.processes.end() && present->use.pid == former.use.pid && present->resolved();
    if (!stays && former.resolved()) record.departed.push_back({former.use.pid, former.owner, steady_now()});
  }
  if (std::ssize(record.departed) > most_departed)
    record.departed.erase(record.departed.begin(), record.departed.end() - most_departed);
  return processes;
}

void settle(GpuTable::Record& record, const Owner& pending, const OwnerPtr& named, Ledger::Time now) {
  if (record.ledger) record.ledger->settle(pending, named, now);
  record.health.xids.settle(pending, named);
  for (GpuTable::Departed& process : record.departed) {
    if (process.owner->name == pending.name) process.owner = named;
  }
}

void expire(GpuTable::Record& record, Seconds now) {
  if (record.ledger) record.ledger->expire(now);
  if (std::erase_if(record.departed, [&](const auto& process) { return now - process.left_at > Ledger::linger; }) > 0)
    record.departed.shrink_to_fit();
}

}  // namespace

void Bookkeeper::start() {
  if (!owners_) owners_.emplace(config_.for_owners(), config_.shelf_life());
}

void Bookkeeper::book(GpuTable::Record& record, const Increases& increases, bool someone_looks) {
  if (!is_up(record) || !config_.needs.process_owners) return static_cast<void>(replace_processes(record, {}));
  const GpuSample& sample = *record.sample;
  const Seconds now = steady_now();
  owners_->read_processes(sample, now, someone_looks);
  // After a gap, or a call that hung, whoever is there now need not have been there throughout.
  const bool watched = sample.span <= config_.shelf_life() && now - sample.taken_at <= config_.shelf_life();
  enter(record, watched ? sample.span : 0, increases);
}

void Bookkeeper::enter(GpuTable::Record& record, Seconds watched, const Increases& increases) {
  const auto before = replace_processes(record, owners_->processes(*record.sample));
  if (!config_.needs.ledger) return;
  if (!record.ledger) record.ledger = std::make_unique<Ledger>(budget_);
  record.ledger->book(
      {*record.sample, record.processes, owners_->allocations(record.identity), owners_->has_scheduler(),
       owners_->unsure(), watched > 0 ? std::span(before) : std::span<const Process>()},
      watched, increases, {steady_now(), wall_now()});
}

void Bookkeeper::review(std::list<GpuTable::Record>& records) {
  if (!config_.needs.has_owners() || !owners_) return;
  std::vector<owners::InventoryEntry> inventory;
  inventory.reserve(records.size());
  for (const GpuTable::Record& record : records) {
    if (is_replaced(record, records)) continue;
    const bool sliced = is_up(record) && record.sample->sliced();
    inventory.push_back(
        {record.identity, sliced ? std::span(record.sample->slices) : std::span<const Slice>(), sliced});
  }
  const Ledger::Time now{steady_now(), wall_now()};
  const auto news = owners_->review(inventory, now.steady);
  for (GpuTable::Record& record : records) {
    for (const auto& [pending, named] : news.settled) settle(record, *pending, named, now);
    const bool fresh = is_up(record) && now.steady - record.sample->taken_at <= config_.shelf_life();
    if (news.changed && fresh) enter(record, 0, {});
    expire(record, now.steady);
  }
}

OwnerPtr Bookkeeper::owner_of(const GpuTable::Record& record, std::uint32_t pid, std::string_view command) {
  // The log has the host's pids, which mean something else in another namespace.
  if (!config_.needs.process_owners || attribution().source("proc") != nullptr)
    return nameless(OwnerKind::unattributed);
  const auto listed = std::ranges::find(record.processes, pid, [](const Process& process) { return process.use.pid; });
  if (listed != record.processes.end() && listed->resolved()) return listed->owner;
  // One that faults as it starts may never be in a sample. Its name tells it from a later one with its pid.
  const GpuSample alone{.processes = {{pid, ProcessSample::compute}}};
  owners_->read_processes(alone, steady_now(), true);
  if (const Process live = owners_->processes(alone).front(); live.resolved() && live.command == command)
    return live.owner;
  const auto departed =
      std::ranges::find(record.departed.rbegin(), record.departed.rend(), pid, &GpuTable::Departed::pid);
  return departed != record.departed.rend() ? departed->owner : nameless(OwnerKind::unattributed);
}

void Bookkeeper::present(GpuTable::Record& record, Gpu& gpu) const {
  if (config_.needs.allocations) gpu.allocations.append_range(owners_->allocations(record.identity));
  if (record.ledger) gpu.workloads = record.ledger->workloads(gpu.up());
  if (gpu.up()) gpu.processes = record.processes;
}

}  // namespace gpumeter

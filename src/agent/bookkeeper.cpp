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

}  // namespace

Bookkeeper::Bookkeeper(const AgentConfig& config)
    : config_(config), owners_(config.for_owners(), config.shelf_life()), budget_{config.most_workloads} {}

void Bookkeeper::book(GpuTable::Record& record, const Increases& increases, bool someone_looks) {
  if (!is_up(record) || !config_.needs.process_owners) return record.processes.clear();
  const GpuSample& sample = *record.sample;
  const Seconds now = steady_now();
  owners_.read_processes(sample, now, someone_looks);
  // After a gap, or a call that hung, whoever is there now need not have been there throughout.
  const bool watched = sample.span <= config_.shelf_life() && now - sample.taken_at <= config_.shelf_life();
  enter(record, watched ? sample.span : 0, increases);
}

void Bookkeeper::enter(GpuTable::Record& record, Seconds watched, const Increases& increases) {
  const auto before = std::exchange(record.processes, owners_.processes(*record.sample));
  if (!config_.needs.ledger) return;
  if (!record.ledger) record.ledger = std::make_unique<Ledger>(budget_);
  record.ledger->book({*record.sample, record.processes, owners_.allocations(record.identity), owners_.has_scheduler(),
                       owners_.unsure(), watched > 0 ? std::span(before) : std::span<const Process>()},
                      watched, increases, {steady_now(), wall_now()});
}

void Bookkeeper::review(std::list<GpuTable::Record>& records) {
  if (!config_.needs.has_owners()) return;
  std::vector<owners::InventoryEntry> inventory;
  inventory.reserve(records.size());
  for (const GpuTable::Record& record : records) {
    if (is_replaced(record, records)) continue;
    const bool sliced = is_up(record) && record.sample->sliced();
    inventory.push_back(
        {record.identity, sliced ? std::span(record.sample->slices) : std::span<const Slice>(), sliced});
  }
  const Ledger::Time now{steady_now(), wall_now()};
  const auto news = owners_.review(inventory, now.steady);
  for (GpuTable::Record& record : records) {
    for (const auto& [pending, named] : news.settled) {
      if (record.ledger) record.ledger->settle(*pending, named, now);
    }
    const bool fresh = is_up(record) && now.steady - record.sample->taken_at <= config_.shelf_life();
    if (news.changed && fresh) enter(record, 0, {});
    if (record.ledger) record.ledger->expire(now.steady);
  }
}

void Bookkeeper::present(GpuTable::Record& record, Gpu& gpu) const {
  if (config_.needs.allocations)
    std::ranges::copy(owners_.allocations(record.identity), std::back_inserter(gpu.allocations));
  if (record.ledger) gpu.workloads = record.ledger->workloads(gpu.up());
  if (gpu.up()) gpu.processes = record.processes;
}

}  // namespace gpumeter

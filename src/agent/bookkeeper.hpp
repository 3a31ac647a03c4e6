#pragma once

#include "agent/gpu_table.hpp"
#include "owners/owners.hpp"

namespace gpumeter {

/// Brings samples and owners together in each GPU's ledger.
class Bookkeeper {
 public:
  explicit Bookkeeper(const AgentConfig& config) : config_(config), budget_{config.most_workloads} {}

  /// Starts the sources of owners, unless they run already.
  void start();

  int news_fd() const { return config_.needs.has_owners() && owners_ ? owners_->news_fd() : -1; }

  /// Books the sample that `record` has just taken.
  void book(GpuTable::Record& record, const Increases& increases, bool someone_looks);

  /// Takes in what the sources have learnt since the samples were booked. Call it before each Snapshot.
  void review(std::list<GpuTable::Record>& records);

  /// Of a process that the kernel's log has named, which may have ended by now.
  OwnerPtr owner_of(const GpuTable::Record& record, std::uint32_t pid, std::string_view command);

  void present(GpuTable::Record& record, Gpu& gpu) const;
  Attribution attribution() const { return owners_ ? owners_->attribution() : Attribution{}; }

 private:
  void enter(GpuTable::Record& record, Seconds watched, const Increases& increases);

  const AgentConfig& config_;
  std::optional<owners::Owners> owners_;
  AccountBudget budget_;
};

}  // namespace gpumeter

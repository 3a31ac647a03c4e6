#pragma once

#include <memory>
#include <span>
#include <vector>

#include "model/owner.hpp"
#include "owners/config.hpp"
#include "owners/devices.hpp"

namespace gpumeter::owners {

/// Who owns each process and who has been given each GPU. It is used from one thread, and never waits for a source.
class Owners {
 public:
  struct News {
    bool changed = false;                                  ///< some process's owner, or some allocation
    std::vector<std::pair<OwnerPtr, OwnerPtr>> settled{};  ///< pending owners, and their names
  };

  /// A process is forgotten when it has not been in a sample for `shelf_life`.
  Owners(Config config, Seconds shelf_life);
  Owners(const Owners&) = delete;
  Owners& operator=(const Owners&) = delete;
  ~Owners();

  /// Readable when a source has learnt something, until `review` is called.
  int news_fd() const;

  /// `looks` says that someone is reading the CPU and memory of processes.
  void read_processes(const GpuSample& sample, Seconds now, bool looks);
  std::vector<Process> processes(const GpuSample& sample) const;

  /// Takes in what the sources have learnt, and places allocations on the node's GPUs.
  News review(std::span<const InventoryEntry> inventory, Seconds now);

  /// As of the last review.
  std::span<const Allocation> allocations(const Identity& gpu) const;
  bool has_scheduler() const;
  std::span<const OwnerName> unsure() const;  ///< sorted: those whose allocations cannot be read or placed
  Attribution attribution() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gpumeter::owners

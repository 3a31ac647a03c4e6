#pragma once

#include "health/kernel_line.hpp"
#include "model/snapshot.hpp"

namespace gpumeter::health {

/// One GPU's XIDs. NVML's events and the kernel's log each miss some, so one that comes from both counts once.
class XidBook {
 public:
  struct Time {
    Seconds steady;
    Seconds wall;
  };

  /// Starts a code at 0, so that increase() sees its first.
  void expect(unsigned code) { entries_.try_emplace(code); }

  /// Each returns whether the XID is one that had not been counted.
  bool take(const XidEvent& event, Time now);
  bool take(const KernelXid& line, const OwnerPtr& owner, Time now);

  /// An XID from before this agent started, which counts for the verdict alone.
  void recall(unsigned code, Seconds last_seen, bool fatal);

  /// The GPU was reset, or the driver reloaded, at some time before this one on the steady clock.
  void note_reset(Seconds before);

  void settle(const Owner& pending, const OwnerPtr& named);
  void present(Gpu& gpu, Seconds wall_now);

 private:
  /// The lines that one fault has logged.
  struct Burst {
    KernelXid first;
    Seconds last_logged_at;
    std::uint32_t pid;
  };
  struct Entry {
    XidCount totals{};
    Seconds seen_at = 0;
    std::int64_t unmatched = 0;  // lines that have no event yet; below 0, events that have no line
    std::optional<Burst> burst{};
  };

  static bool continues(const Burst& burst, const KernelXid& line);
  static bool count(Entry& entry, int source, Time now);
  void charge(WorkloadXid more);

  std::map<unsigned, Entry> entries_;
  std::vector<WorkloadXid> charges_;  // the latest last
};

}  // namespace gpumeter::health

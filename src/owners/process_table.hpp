#pragma once

#include <unordered_map>

#include "owners/claims.hpp"
#include "owners/exit_watch.hpp"
#include "owners/procfs.hpp"

namespace gpumeter::owners {

/// What /proc says of each pid that is on a GPU. A process is its pid and its start time, so a pid that is used again
/// starts afresh.
class ProcessTable {
 public:
  ProcessTable(const ContextPtr& context, Claims& claims, Users& users);

  /// Reads /proc for the sample's processes. Their CPU and memory are read every round only while someone `looks`.
  void update(const GpuSample& sample, Seconds now, bool looks);

  /// Those processes as they were last read, with their owners as they are now.
  std::vector<Process> describe(const GpuSample& sample) const;

  /// Returns whether any has changed.
  bool refresh_user_names(Seconds now);
  void forget_older_than(Seconds time);

 private:
  struct Entry {
    ProcessStat stat{};
    unsigned uid = 0;
    std::string user{};
    std::optional<double> cpu{};
    std::shared_ptr<const Claim> claim{};  // null if the pid cannot be resolved
    Fd exit_watch{};
    Seconds seen_at = 0;
    Seconds read_at = 0;
    Seconds read_again_at = 0;
    Seconds recheck_at = 0;
    bool gone = false;
  };

  void update(Entry& entry, const ProcessSample& use, Seconds now);
  void find_owner(Entry& entry, std::uint32_t pid, Seconds now);

  ContextPtr context_;
  Procfs procfs_;
  ExitWatch exits_;
  bool foreign_;
  Claims& claims_;
  Users& users_;
  std::unordered_map<std::uint32_t, Entry> entries_;
};

}  // namespace gpumeter::owners

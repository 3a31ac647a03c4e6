#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>

#include "agent/config.hpp"
#include "agent/fault_file.hpp"
#include "health/reset_watch.hpp"
#include "health/verdict.hpp"
#include "ledger/ledger.hpp"
#include "ledger/tally.hpp"
#include "model/snapshot.hpp"

namespace gpumeter {

/// Every GPU that has been seen, by UUID, with its newest sample. A GPU that is lost keeps its place and its name.
class GpuTable {
 public:
  struct Health {
    health::XidBook xids;
    health::Judge judge;
    std::optional<FaultFile> file;
    bool has_recalled = false;
    health::ResetWatch resets;
    Seconds looked_at = 0;
    std::optional<Seconds> unloaded_at;
    bool was_good = true;
  };

  /// A process that has left the GPU. The kernel's log may yet name it.
  struct Departed {
    std::uint32_t pid;
    OwnerPtr owner;
    Seconds left_at;
  };

  struct Record {
    Identity identity{};
    std::optional<unsigned> index{};  ///< in the running probe, once that has said so
    bool identified = false;          ///< the index came with a UUID, and is no guess
    Seconds heard_at = 0;             ///< of its last sample, good or bad, or of its discovery
    std::optional<Seconds> good_at{};
    std::optional<GpuSample> sample{};
    std::string stuck_in{};
    GpuState shown = GpuState::no_driver;  ///< in the last Snapshot
    Meters meters{};
    Readings driver_counts{};
    Tally tally{};
    Health health{};
    std::vector<Process> processes{};
    std::vector<Departed> departed{};
    std::unique_ptr<Ledger> ledger{};

    void note_reset(Seconds before) {
      health.xids.note_reset(before);
      health.judge.note_reset();
      tally.note_reset(before);
    }
  };

  explicit GpuTable(const AgentConfig& config) : config_(config) {}

  /// A new probe has found its GPUs, and may number them differently.
  void begin_session(const DriverStatus& driver);
  void identify(Identity identity);
  Record& take(GpuSample sample, Increases& increases);

  /// By the running probe's index. A GPU that cannot give its UUID is taken for the one that last had its index.
  Record& record_at(unsigned index);
  Record* record_on(PciAddress address);

  static std::string state_file(const std::string& folder, std::string_view kind, const Identity& gpu);

  /// Whether each GPU that is keeping up has sent a sample since `time`.
  bool all_heard_since(Seconds time) const;

  /// When the next sample grows too old to serve.
  Seconds next_expiry() const;

  /// Calls `visit` with each GPU as a Snapshot shows it, by index. `call_blocking` names a stalled GPU's call.
  void present(DriverState driver, const std::function<std::string(unsigned)>& call_blocking,
               const std::function<void(Record&, Gpu)>& visit);

  std::list<Record>& records() { return records_; }
  std::uint64_t invalid_readings() const { return invalid_readings_; }

 private:
  Record& add(Identity identity);
  bool all_found() const;
  void compare_with_bus();
  Record* holder_of(unsigned index);
  bool is_sure_of_fault(const Record& record, const Gpu& gpu, Seconds now) const;
  GpuState state_of(const Record& record, DriverState driver, Seconds now);
  Increases carry_meters(Record& record, GpuSample& sample);

  const AgentConfig& config_;
  std::list<Record> records_;
  unsigned gpu_count_ = 0;
  std::vector<Identity> on_bus_;  // until they have been compared with the records
  Seconds session_began_ = 0;
  std::uint64_t invalid_readings_ = 0;
};

}  // namespace gpumeter

#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>

#include "agent/config.hpp"
#include "ledger/ledger.hpp"
#include "ledger/tally.hpp"
#include "model/snapshot.hpp"

namespace gpumeter {

/// Every GPU that has been seen, by UUID, with its newest sample. A GPU that is lost keeps its place and its name.
class GpuTable {
 public:
  struct Record {
    Identity identity{};
    std::optional<unsigned> index{};  ///< in the running probe, once that has said so
    bool identified = false;          ///< the index came with a UUID, and is no guess
    Seconds heard_at = 0;             ///< of its last sample, good or bad, or of its discovery
    std::optional<Seconds> good_at{};
    std::optional<GpuSample> sample{};
    std::string stuck_in{};
    bool was_up = false;  ///< in the last Snapshot
    Meters meters{};
    Readings driver_counts{};
    Tally tally{};
    std::map<unsigned, XidCount> xids{};
    std::vector<Process> processes{};
    std::unique_ptr<Ledger> ledger{};
  };

  explicit GpuTable(const AgentConfig& config) : config_(config) {}

  /// A new probe has found this many GPUs, and may number them differently.
  void begin_session(unsigned gpu_count);
  void identify(Identity identity);
  Record& take(GpuSample sample, Increases& increases);
  void count(const XidEvent& event);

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
  Record& record_at(unsigned index);
  Record* holder_of(unsigned index);
  GpuState state_of(const Record& record, DriverState driver, Seconds now);
  Increases carry_meters(Record& record, GpuSample& sample);
  std::string restart_marker(const Identity& identity) const;

  const AgentConfig& config_;
  std::list<Record> records_;
  unsigned gpu_count_ = 0;
  Seconds session_began_ = 0;
  std::uint64_t invalid_readings_ = 0;
};

}  // namespace gpumeter

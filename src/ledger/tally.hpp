#pragma once

#include <vector>

#include "model/needs.hpp"
#include "model/snapshot.hpp"

namespace gpumeter {

/// Counts what happened within a sliding window, in about a thousand steps however often it happens.
class WindowCount {
 public:
  void add(Seconds now, Seconds window);
  std::uint64_t count(Seconds now, Seconds window) const;

 private:
  struct Step {
    Seconds began;
    std::uint64_t count;
  };

  std::vector<Step> steps_;
};

/// Keeps one GPU's Tallies, since an output sees only the Snapshots that are scraped.
class Tally {
 public:
  void take(const XidEvent& event, Seconds now, const Needs& needs);
  void take(const GpuSample& sample, Seconds interval, const Needs& needs);
  void note_reset(Seconds before);
  Tallies at(Seconds now, const Needs& needs) const;

 private:
  struct Xid {
    Tallies::Xid totals;
    WindowCount window{};
    Seconds seen_at = 0;
  };
  struct Reason {
    bool active = false;
    std::uint64_t onsets = 0;
    WindowCount window{};
  };

  void count_throttling(const GpuSample& sample, Seconds window);

  std::vector<Xid> xids_;
  std::map<Part, Reason> reasons_;
  std::map<Reading, std::uint64_t> failed_reads_;
  Seconds next_sample_at_ = 0;
  bool has_seen_reasons_ = false;
};

}  // namespace gpumeter

#pragma once

#include <vector>

#include "probe/subject.hpp"

namespace gpumeter::probe {

/// Decides which of a GPU's wanted readings are due, takes them with as few calls as it can, and remembers what the
/// driver does not support.
class Schedule {
 public:
  Schedule(Gpu& gpu, const ReadingSet& wanted);

  /// Changes what is read. What is still wanted carries on without a gap.
  void want(const ReadingSet& wanted);

  void run(Seconds now, Pace pace);

  /// Makes everything due, and tries again what was unsupported: for after an event or a change of mode.
  void refresh();

 private:
  /// Keeps a call that is slow again and again to a tenth of the time, since workloads wait for the same locks.
  class Brake {
   public:
    void note_call(Seconds began, Cadence cadence);
    bool holds(Seconds now) const { return now < until_; }

   private:
    unsigned slow_in_a_row_ = 0;
    Seconds until_ = 0;
  };
  struct Cell {
    Slot slot;
    std::uint16_t row = 0;
    std::uint8_t item = 0;
    std::uint8_t way = 0;
    Brake brake{};
    Seconds due = 0;
  };
  struct Task {
    Group group;
    Brake brake{};
    Seconds due = 0;
  };

  void add(Row row);
  std::vector<Cell*> due_cells(Seconds horizon);
  void run_cells(std::vector<Cell*> due, Seconds now);
  bool settle(Cell& cell, Value raw, Seconds now);
  void note_denial(std::span<const Reading> readings);
  void keep(Denial denial);
  Seconds next_due(Cadence cadence, Absence outcome, Seconds now) const;

  Gpu& gpu_;
  Seconds interval_ = 0;  // of the present run
  std::optional<ReadingSet> wanted_;
  std::vector<Row> rows_;
  std::vector<Cell> cells_;
  std::vector<Cell*> soon_;  // most cells are read once a minute or less, so a round looks only at these
  Seconds others_due_ = 0;
  std::vector<Task> tasks_;
};

}  // namespace gpumeter::probe

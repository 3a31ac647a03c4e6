#include "probe/schedule.hpp"

#include <algorithm>
#include <ranges>

namespace gpumeter::probe {
namespace {

// A subject's groups may need the readings of those before it.
constexpr std::array subjects{modes, inventory, mig,    load, recent, gpm,    processes,    memory,
                              heat,  power,     clocks, pcie, nvlink, fabric, memory_errors};

constexpr Seconds minute = 60;

}  // namespace

void Schedule::Brake::note_call(Seconds began, Cadence cadence) {
  constexpr Seconds slow = 0.2;
  constexpr unsigned patience = 3;
  const Seconds took = steady_now() - began;
  // What the ledger adds up cannot have gaps.
  slow_in_a_row_ = took > slow && cadence == every_interval ? slow_in_a_row_ + 1 : 0;
  if (slow_in_a_row_ >= patience) until_ = began + std::min(10 * took, minute);
}

Schedule::Schedule(Gpu& gpu, const ReadingSet& wanted) : gpu_(gpu) { want(wanted); }

void Schedule::want(const ReadingSet& wanted) {
  if (std::exchange(wanted_, wanted) == wanted) return;
  ReadingSet& asked = gpu_.sample.asked = wanted;
  std::vector<Subject> all;
  std::ranges::transform(subjects, std::back_inserter(all), [&](auto subject) { return subject(gpu_); });

  auto former = std::exchange(tasks_, {});
  for (Subject& subject : std::views::reverse(all)) {
    for (Group& group : std::views::reverse(subject.groups)) {
      if (std::ranges::none_of(group.gives, [&](Reading reading) { return asked.has(reading); })) continue;
      for (const Reading need : group.needs) asked.add(need);
      // A group that is already running has cursors and totals that must carry on.
      const auto same = std::ranges::find(former, group.gives, [](const Task& task) { return task.group.gives; });
      tasks_.push_back({std::move(same != former.end() ? same->group : group)});
    }
  }
  std::ranges::reverse(tasks_);
  rows_.clear();
  cells_.clear();
  others_due_ = 0;
  for (Subject& subject : all) {
    for (Row& row : subject.rows) {
      if (asked.has(row.slot.reading)) add(std::move(row));
    }
  }

  const auto is_asked = [&](Slot slot) { return asked.has(slot); };
  gpu_.sample.readings.keep_if(is_asked);
  for (Slice& slice : gpu_.sample.slices) slice.readings.keep_if(is_asked);
  std::erase_if(gpu_.sample.texts, [&](const TextReading& text) { return !asked.has(text.reading); });
}

void Schedule::add(Row row) {
  const ReadingInfo& about = info(row.slot.reading);
  const unsigned positions = about.axes.empty() ? 1 : about.axes.front().size;
  for (unsigned item = 0; item < std::min(row.items, positions); ++item) {
    const Slot slot{row.slot.reading, row.slot.part + (item * about.part_count() / positions)};
    if (!gpu_.sample.asked.has(slot)) continue;
    cells_.push_back({slot, static_cast<std::uint16_t>(rows_.size()), static_cast<std::uint8_t>(item)});
  }
  rows_.push_back(std::move(row));
}

void Schedule::refresh() {
  for (Cell& cell : cells_) cell.due = 0;
  others_due_ = 0;
  for (Task& task : tasks_) task.due = 0;
}

void Schedule::run(Seconds now, Pace pace) {
  interval_ = pace.interval;
  // Rounds start a little late, each by its own amount: what is due before the middle of this one is taken now.
  const Seconds horizon = now + (pace.round / 2);
  run_cells(due_cells(horizon), now);

  for (Task& task : tasks_) {
    if (task.due > horizon) continue;
    gpu_.driver.take_reply();
    const Seconds began = steady_now();
    const bool rests = task.brake.holds(horizon);
    const Absence outcome = rests ? Absence::pending : task.group.read(gpu_);
    if (!rests) task.brake.note_call(began, task.group.cadence);
    if (outcome != Absence::none) {
      for (const Reading reading : task.group.gives) {
        gpu_.sample.readings.set_absent(reading, gpu_.sample.asked.has(reading) ? outcome : Absence::unsupported);
      }
    }
    if (gpu_.plan.denials) note_denial(task.group.gives);
    task.due = next_due(task.group.cadence, outcome, now);
  }
  if (std::exchange(gpu_.changed, false)) refresh();
}

std::vector<Schedule::Cell*> Schedule::due_cells(Seconds horizon) {
  if (others_due_ <= horizon) {
    soon_.clear();
    for (Cell& cell : cells_) soon_.push_back(&cell);
    others_due_ = never;
  }
  std::erase_if(soon_, [&](const Cell* cell) {
    const bool can_wait = cell->due > horizon + interval_;
    if (can_wait) others_due_ = std::min(others_due_, cell->due);
    return can_wait;
  });
  std::vector<Cell*> due;
  due.reserve(soon_.size());
  for (Cell* cell : soon_) {
    if (cell->due > horizon) continue;
    cell->brake.holds(horizon) ? gpu_.set(cell->slot, std::unexpected(Absence::pending)) : due.push_back(cell);
  }
  return due;
}

void Schedule::run_cells(std::vector<Cell*> due, Seconds now) {
  std::vector<nvml::FieldValue> fields;
  std::vector<Cell*> batched;
  fields.reserve(due.size());
  while (!due.empty()) {
    std::vector<Cell*> unsettled;
    for (Cell* cell : due) {
      const Way& way = rows_[cell->row].ways[cell->way];
      if (way.call == nullptr) {
        fields.push_back({way.field, way.scope + cell->item, 0, 0, {}, {}, 0});
        batched.push_back(cell);
        continue;
      }
      gpu_.driver.take_reply();
      const Seconds began = steady_now();
      if (!settle(*cell, way.call(gpu_, cell->item), now)) unsettled.push_back(cell);
      cell->brake.note_call(began, rows_[cell->row].cadence);
      if (gpu_.plan.denials) note_denial({&cell->slot.reading, 1});
    }
    if (!fields.empty()) gpu_.read_fields(fields);
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (!settle(*batched[i], value_of(fields[i]), now)) unsettled.push_back(batched[i]);
      if (gpu_.plan.denials && !gpu_.value(batched[i]->slot))
        keep({batched[i]->slot.reading, fmt::format("nvmlDeviceGetFieldValues for field {}", fields[i].id),
              answer_name(fields[i].status)});
    }
    fields.clear();
    batched.clear();
    due = std::move(unsettled);
  }
}

/// Stores what a way gave. Returns false if the cell has moved on to its next way instead.
bool Schedule::settle(Cell& cell, Value raw, Seconds now) {
  const Row& row = rows_[cell.row];
  const Absence outcome = raw ? Absence::none : raw.error();
  if (outcome == Absence::unsupported && cell.way + 1U < row.ways.size()) {
    ++cell.way;
    return false;
  }
  gpu_.set(cell.slot, row.ways[cell.way].scale(raw));
  cell.due = next_due(row.cadence, outcome, now);
  if (outcome == Absence::unsupported) cell.way = 0;
  return true;
}

void Schedule::note_denial(std::span<const Reading> readings) {
  const auto reply = gpu_.driver.take_reply();
  if (!reply) return;
  for (const Reading reading : readings) keep({reading, nvml::symbol_of(reply->call), answer_name(reply->code)});
}

/// One part's failure says more than another's success.
void Schedule::keep(Denial denial) {
  auto& denials = gpu_.sample.denials;
  const auto former = std::ranges::find(denials, denial.reading, &Denial::reading);
  if (former == denials.end()) return denials.push_back(std::move(denial));
  if (denial.answer != answer_name(Return::success)) *former = std::move(denial);
}

Seconds Schedule::next_due(Cadence cadence, Absence outcome, Seconds now) const {
  const Seconds interval = interval_;
  if (outcome == Absence::unsupported) return now + std::max(retry_unsupported, interval);
  if (cadence == every_round) return now;
  if (outcome == Absence::denied) return now + std::max(minute, interval);
  if (cadence == every_interval || outcome != Absence::none) return now + interval;
  return cadence == once ? never : now + std::max(minute, interval);
}

}  // namespace gpumeter::probe

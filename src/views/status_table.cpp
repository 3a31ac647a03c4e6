#include "views/status_table.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/text.hpp"
#include "views/format.hpp"
#include "views/summary.hpp"
#include "views/table.hpp"
#include "views/words.hpp"

namespace gpumeter::views {
namespace {

enum Place : std::uint8_t {
  host,
  index,
  name,
  bar,
  load,
  memory,
  heat,
  power,
  owner,
  own_load,
  own_memory,
  flag,
  places
};

// What matters least goes first from a narrow terminal.
constexpr std::array<Column, places> columns{{
    {.title = "HOST", .least = 10, .cut_at = 7},
    {.title = "GPU"},
    {.title = "NAME", .least = 9, .dropped_at = 9, .cut_at = 3},
    {.title = "", .dropped_at = 1},
    {.title = "LOAD", .right = true},
    {.title = "MEMORY", .right = true, .dropped_at = 11},
    {.title = "TEMP", .right = true, .dropped_at = 8},
    {.title = "POWER", .right = true, .dropped_at = 5},
    {.title = "OWNER", .least = 12, .cut_at = 10},
    {.title = "", .right = true, .dropped_at = 6},
    {.title = "", .right = true, .dropped_at = 2},
    {.title = ""},
}};

constexpr std::size_t most_owners = 6;

using Row = std::vector<Cell>;

class StatusTable {
 public:
  StatusTable(bool several, const Terminal& terminal)
      : table_(columns, terminal), terminal_(terminal), several_(several) {}

  void add(const HostView& view) {
    view_ = &view;
    host_due_ = several_;
    if (!view.snapshot) return add_host_note({"unreachable: " + view.problem, Tone::bad});
    const Snapshot& snapshot = *view.snapshot;
    if (!several_) add_title(snapshot);
    for (const Gpu& gpu : snapshot.gpus) add_gpu(gpu);
    const DriverStatus& driver = snapshot.driver;
    simulated_ += driver.simulated ? 1 : 0;
    if (is_resting(driver.state)) return add_host_note({driver_text(driver), Tone::faint});
    if (driver.state != DriverState::ok && several_) add_host_note({driver_text(driver), Tone::bad});
    for (Cell& note : gaps_in(snapshot)) add_host_note(std::move(note));
  }

  std::string finish(const Hosts& hosts) {
    if (!several_) return table_.text();
    const auto silent = std::ranges::count(hosts, nullptr, &HostView::snapshot);
    std::string sum = fmt::format("{}, {}, {} free", counted(hosts.size(), "host"), counted(gpus_, "GPU"), free_);
    if (silent > 0) sum += fmt::format("; {} unreachable", silent);
    if (simulated_ > 0) sum += fmt::format("; {} SIMULATED", simulated_);
    table_.add_note({sum, Tone::strong});
    return table_.text();
  }

 private:
  void add_title(const Snapshot& snapshot) {
    const DriverStatus& driver = snapshot.driver;
    table_.add_note({snapshot.host + versions_text(driver) + (driver.simulated ? "  SIMULATED" : ""), Tone::strong});
  }

  void add_host_note(Cell note) {
    if (several_) note.text = fmt::format("{}: {}", view_->name, note.text);
    table_.add_note(std::move(note));
  }

  Row new_row() {
    Row row(places);
    if (std::exchange(host_due_, false)) row[host] = {view_->name, Tone::strong};
    return row;
  }

  void put_use(Row& row, const Value& busy, const Readings& readings) const {
    constexpr long bar_width = 8;
    row[load] = busy ? Cell{percent_text(*busy), *busy > 0 ? Tone::busy : Tone::faint} : Cell{"-", Tone::faint};
    const long filled = std::lround(std::ceil(busy.value_or(0) * bar_width - 0.25));
    for (long i = 0; i < bar_width && busy && terminal_.unicode; ++i) row[bar].text += i < filled ? "█" : "░";
    row[bar].tone = row[load].tone;
    const auto [used, total] = memory_of(readings);
    row[memory] = used && total ? Cell{bytes_text(*used) + "/" + bytes_text(*total)} : Cell{"-", Tone::faint};
  }

  void put_sensors(Row& row, const Readings& readings) const {
    if (const Value celsius = readings.get(Reading::temperature)) row[heat] = heat_cell(*celsius, terminal_.unicode);
    if (const Value watts = readings.get(Reading::power)) row[power] = {power_text(*watts, readings)};
  }

  void add_gpu(const Gpu& gpu) {
    ++gpus_;
    Row row = new_row();
    const bool failed = gpu.health.status == HealthStatus::failed;
    row[index] = {std::to_string(gpu.identity.index), failed ? Tone::bad : Tone::strong};
    row[name] = {std::string(short_name(gpu.identity.name))};
    if (gpu.up()) {
      put_use(row, gpu.load(), gpu.readings);
      put_sensors(row, gpu.readings);
      add_holders(std::move(row), gpu, nullptr);
    } else {
      row[owner] = {std::string(name_of(gpu.state)), is_resting(gpu.state) ? Tone::faint : Tone::bad};
      table_.add_row(std::move(row));
    }
    for (const Problem& problem : gpu.health.problems) table_.add_note(problem_note(problem), name);
    if (const auto reasons = throttling_of(gpu.readings); !reasons.empty())
      table_.add_note({"! throttled: " + reasons, Tone::warning}, name);
    for (const Slice& slice : gpu.slices) {
      Row part = new_row();
      part[index] = {device_text(gpu.identity.index, slice.gpu_instance)};
      part[name] = {" " + slice.profile};
      put_use(part, slice.readings.get(Reading::graphics_activity), slice.readings);
      add_holders(std::move(part), gpu, &slice);
    }
  }

  Cell idleness(const Workload::Present& now, const Gpu& gpu) const {
    if (!now.idle) return {};
    if (view_->from_agent)
      return *now.idle >= least_idle ? Cell{"idle " + duration_text(*now.idle), Tone::warning} : Cell{};
    // One sample cannot say for how long.
    const bool coding = gpu.readings.get(Reading::encoder_utilization).value_or(0) +
                            gpu.readings.get(Reading::decoder_utilization).value_or(0) >
                        0;
    return now.utilization.value_or(0) == 0 && !coding ? Cell{"idle", Tone::warning} : Cell{};
  }

  void add_holders(Row row, const Gpu& gpu, const Slice* slice) {
    const auto holders = holders_of(gpu, slice);
    if (holders.empty()) {
      row[owner] = vacancy(gpu, slice);
      free_ += slice == nullptr && row[owner].tone == Tone::good ? 1 : 0;
      return table_.add_row(std::move(row));
    }
    const std::size_t shown = holders.size() > most_owners ? most_owners - 1 : holders.size();
    for (const Workload* holder : std::span(holders).first(shown)) {
      const Workload::Present& now = holder->now;
      row[owner] = {owner_text(holder->owner->name)};
      // A sole holder's figures are the GPU's.
      if (holders.size() > 1 && now.utilization) row[own_load] = {percent_text(*now.utilization), Tone::faint};
      if (holders.size() > 1 && now.memory) row[own_memory] = {bytes_text(*now.memory), Tone::faint};
      row[flag] = idleness(now, gpu);
      table_.add_row(std::exchange(row, Row(places)));
    }
    if (shown == holders.size()) return;
    row[owner] = {fmt::format("and {} more", holders.size() - shown), Tone::faint};
    table_.add_row(std::move(row));
  }

  Table table_;
  Terminal terminal_;
  bool several_;
  const HostView* view_ = nullptr;
  bool host_due_ = false;
  unsigned gpus_ = 0;
  unsigned free_ = 0;
  unsigned simulated_ = 0;
};

}  // namespace

std::string status_table(const Hosts& hosts, bool several, const Terminal& terminal) {
  StatusTable table(several, terminal);
  for (const HostView& view : hosts) table.add(view);
  return table.finish(hosts);
}

}  // namespace gpumeter::views

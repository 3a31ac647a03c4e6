#include "views/top/gpu_notes.hpp"

#include <fmt/core.h>

#include "views/summary.hpp"
#include "views/top/charts.hpp"
#include "views/top/host_load.hpp"
#include "views/top/meters.hpp"
#include "views/words.hpp"

namespace gpumeter::views::tui {
namespace {

using Holders = std::vector<const Workload*>;

Cell recent_xid(const Gpu& gpu, Seconds now) {
  constexpr Seconds recent = 3600;
  const auto last = std::ranges::max_element(gpu.xids, {}, [](const auto& xid) { return xid.second.last_seen; });
  if (last == gpu.xids.end() || !(last->second.last_seen > now - recent)) return {};
  return {fmt::format("XID {}", last->first), Tone::bad};
}

Cell idleness_of(const Holders& holders) {
  const auto idle = std::ranges::count_if(holders, [](const Workload* one) { return !idleness(*one).text.empty(); });
  if (idle == 0) return {};
  if (idle < std::ssize(holders)) return {fmt::format("{} idle", idle), Tone::warning};
  return idleness(*std::ranges::min(holders, {}, [](const Workload* one) { return one->now.idle; }));
}

void add_slices(Line& line, const Gpu& gpu) {
  unsigned free = 0;
  line.add("MIG ", Tone::faint);
  for (const Slice& slice : gpu.slices) {
    add_level(line, measure(Meter::load, gpu, &slice).share, Tone::busy);
    free += is_free(gpu, &slice) ? 1 : 0;
  }
  line.add(fmt::format(" {}/{} free", free, gpu.slices.size()), free > 0 ? Tone::good : Tone::faint);
}

void add_names(Line& line, const Holders& holders) {
  const auto more = [&](std::size_t shown) {
    return shown < holders.size() ? fmt::format(" +{}", holders.size() - shown) : "";
  };
  Line names(less(line.room(), more(1).size()));
  names.add(owner_text(holders.front()->owner->name));
  line.add(names);
  std::size_t shown = 1;
  for (; shown < holders.size(); ++shown) {
    const std::string next = ", " + owner_text(holders[shown]->owner->name);
    if (columns_of(next) + more(shown + 1).size() > line.room()) break;
    line.add(next);
  }
  line.add(more(shown), Tone::faint);
}

}  // namespace

void add_list(Line& line, std::span<const Cell> cells) {
  std::string_view comma;
  for (const Cell& cell : cells) {
    if (cell.text.empty()) continue;
    if (!comma.empty() && comma.size() + columns_of(cell.text) > line.room()) return;
    line.add(std::exchange(comma, ", "), Tone::faint).add(cell);
  }
}

Line owner_line(const Watched& host, const Gpu& gpu, const Slice* slice, unsigned width) {
  constexpr unsigned shortest_name = 9;
  const Holders holders = slice != nullptr ? holders_of(gpu, slice) : all_holders(gpu);
  std::vector<Cell> flags;
  if (slice == nullptr)
    flags = {recent_xid(gpu, host.view.snapshot->taken_at), {throttling_of(gpu.readings), Tone::warning}};
  flags.push_back(idleness_of(holders));
  Line right(less(width, shortest_name));
  add_list(right, flags);

  Line left(less(width, right.used() > 0 ? right.used() + 1 : 0));
  if (!gpu.up()) {
    left.add(name_of(gpu.state), is_resting(gpu.state) ? Tone::faint : Tone::bad);
  } else if (slice == nullptr && !gpu.slices.empty()) {
    add_slices(left, gpu);
  } else if (holders.empty()) {
    left.add(vacancy(gpu, slice));
  } else {
    add_names(left, holders);
  }
  return Line(width).add(left).add_right(right);
}

Line host_line(const Watched& host, unsigned width) {
  constexpr unsigned usual_gpus = 8;
  Line line(width);
  const Cell trouble = host.trouble();
  if (!trouble.text.empty()) return line.add(trouble);
  for (const Gpu& gpu : host.gpus()) {
    if (!gpu.down() && gpu.health.status != HealthStatus::failed) {
      add_level(line, if_known(gpu.load()), Tone::busy);
    } else {
      line.repeat("×", 1, Tone::bad);
    }
  }
  Census census;
  census.add(host);
  add_list(line.pad_to(usual_gpus).repeat(" ", 1), census.cells());
  return line.repeat(" ", 1).add_right(load_summary(host.view.snapshot->host_load, width));
}

}  // namespace gpumeter::views::tui

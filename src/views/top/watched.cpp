#include "views/top/watched.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "views/format.hpp"
#include "views/summary.hpp"
#include "views/top/meters.hpp"
#include "views/words.hpp"

namespace gpumeter::views::tui {

void Watched::take(HostView latest, bool paused) {
  if (latest.snapshot && latest.snapshot->taken_at != newest) {
    newest = latest.snapshot->taken_at;
    heard_at = steady_now();
    history.add(*latest.snapshot);
  }
  if (!paused) view = std::move(latest);
}

Cell Watched::trouble() const {
  constexpr Seconds longest_silence = 5;
  if (!view.snapshot)
    return view.problem.empty() ? Cell{"Waiting for its first answer", Tone::faint}
                                : Cell{"unreachable: " + view.problem, Tone::bad};
  const Seconds silence = steady_now() - heard_at;
  if (silence > longest_silence + view.snapshot->interval)
    return {fmt::format("Nothing new for {}; these figures are old", duration_text(silence)), Tone::bad};
  const DriverStatus& driver = view.snapshot->driver;
  const bool expected = driver.state == DriverState::starting || is_resting(driver.state);
  return {driver_text(driver), expected ? Tone::faint : Tone::bad};
}

std::vector<Cell> Watched::gaps() const {
  return view.snapshot && !is_resting(view.snapshot->driver.state) ? gaps_in(*view.snapshot) : std::vector<Cell>();
}

std::vector<const Workload*> all_holders(const Gpu& gpu) {
  auto holders = holders_of(gpu, nullptr);
  for (const Slice& slice : gpu.slices) holders.append_range(holders_of(gpu, &slice));
  return holders;
}

bool is_free(const Gpu& gpu, const Slice* slice) {
  return vacancy(gpu, slice).tone == Tone::good && holders_of(gpu, slice).empty();
}

void Census::add(const Watched& host) {
  for (const Gpu& gpu : host.gpus()) {
    ++gpus;
    const Value power = gpu.readings.get(Reading::power);
    watts = watts && power ? std::optional(*watts + *power) : std::nullopt;
    ailing += gpu.down() || !gpu.health.problems.empty() ? 1 : 0;
    if (!gpu.up()) continue;
    ++up;
    const auto holders = holders_of(gpu, nullptr);
    const auto is_idle = [](const Workload* holder) { return !idleness(*holder).text.empty(); };
    free += is_free(gpu, nullptr) ? 1 : 0;
    idle += !holders.empty() && std::ranges::all_of(holders, is_idle) ? 1 : 0;
    for (const Slice& slice : gpu.slices) free_slices += is_free(gpu, &slice) ? 1 : 0;
  }
}

std::vector<Cell> Census::cells() const {
  if (gpus == 0) return {};
  std::vector<Cell> all{{counted(gpus, "GPU")}};
  if (ailing > 0) all.push_back({fmt::format("{} unhealthy", ailing), Tone::bad});
  if (up > 0) all.push_back({fmt::format("{} free", free), free > 0 ? Tone::good : Tone::plain});
  if (free_slices > 0) all.push_back({counted(free_slices, "slice") + " free", Tone::good});
  if (idle > 0) all.push_back({fmt::format("{} idle", idle), Tone::warning});
  if (watts) all.push_back({*watts < 999.5 ? fmt::format("{:.0f}W", *watts) : fmt::format("{:.1f}kW", *watts / 1000)});
  return all;
}

}  // namespace gpumeter::views::tui

#include "agent/host_meter.hpp"

#include "base/files.hpp"
#include "base/meminfo.hpp"
#include "base/text.hpp"

namespace gpumeter {

const HostLoad& HostMeter::read(Seconds now) {
  constexpr Seconds least_gap = 0.25;  // the kernel counts in hundredths of a second
  constexpr Seconds longest_gap = 60;
  constexpr unsigned most_cores = 8192;
  if (now - read_at_ < least_gap) return load_;
  if (now - std::exchange(read_at_, now) > longest_gap) ticks_.clear();
  const Meminfo meminfo(procfs_);
  load_ = {{}, meminfo.bytes("MemTotal:"), meminfo.bytes("MemAvailable:")};

  const std::string stat = read_file(under(procfs_, "stat"), 4 * mebibyte).value_or("");
  for (std::string_view line : split(stat, '\n')) {
    if (!consume(line, "cpu")) break;
    const auto words = split(line, ' ');
    const auto core = parse_number<unsigned>(words.front());
    if (!core || *core >= most_cores || words.size() < 9) continue;
    // The two columns after these eight are guests' time, which the first two already hold.
    Ticks ticks;
    for (std::size_t i = 1; i <= 8; ++i) {
      const double count = parse_number<double>(words[i]).value_or(0);
      ticks.all += count;
      ticks.idle += i == 4 || i == 5 ? count : 0;  // idle, and waiting for I/O
    }
    const Ticks before = std::exchange(ticks_.try_emplace(*core, ticks).first->second, ticks);
    load_.cores.resize(std::max<std::size_t>(load_.cores.size(), *core + 1));
    if (ticks.all > before.all)
      load_.cores[*core] = std::clamp(1 - ((ticks.idle - before.idle) / (ticks.all - before.all)), 0.0, 1.0);
  }
  return load_;
}

}  // namespace gpumeter

#include "agent/fault_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "health/xids.hpp"

namespace gpumeter {

std::string driver_epoch(const Paths& paths) {
  struct stat module{};
  stat(under(paths.sysfs, "module/nvidia").c_str(), &module);
  const std::string boot = read_file(under(paths.procfs, "sys/kernel/random/boot_id")).value_or("");
  return fmt::format("{}/{}", trim(boot), module.st_ino);
}

std::optional<double> FaultFile::load(const std::string& epoch, health::XidBook& book) {
  saved_ = read_file(path_, 64 * kibibyte).value_or("");
  if (value_of_line(saved_, "epoch ") != epoch) return std::nullopt;
  for (const std::string_view line : split(saved_, '\n')) {
    const auto words = split(line, ' ');
    if (words.size() != 4 || words[0] != "xid") continue;
    const auto code = parse_number<std::uint16_t>(words[1]);
    const auto last_seen = parse_number<std::uint32_t>(words[2]);
    if (code && last_seen) book.recall(*code, *last_seen, words[3] == "true");
  }
  return parse_number<double>(value_of_line(saved_, "joules "));
}

void FaultFile::save(const Gpu& gpu, const std::string& epoch, std::optional<double> joules) {
  std::string lines;
  for (const auto& [code, xid] : gpu.xids) {
    if (xid.since_reset && health::meaning_of(code, xid.fatal).spoils_verdict())
      lines += fmt::format("xid {} {:.0f} {}\n", code, xid.last_seen.value_or(0), xid.fatal);
  }
  const bool due = !lines.empty() && steady_now() - saved_at_ > 60;
  if (std::exchange(saved_, lines) == lines && !due) return;
  saved_at_ = steady_now();
  if (lines.empty()) return static_cast<void>(unlink(path_.c_str()));
  if (joules) lines += fmt::format("joules {}\n", *joules);
  static_cast<void>(write_file(path_, fmt::format("epoch {}\n{}", epoch, lines)));
}

}  // namespace gpumeter

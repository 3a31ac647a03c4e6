#include "agent/kernel_log.hpp"

#include <fcntl.h>

#include <array>

#include "base/files.hpp"
#include "base/text.hpp"

namespace gpumeter {

KernelLog::KernelLog(const std::string& rootfs) {
  const std::string path = under(rootfs, "dev/kmsg");
  file_ = Fd(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  problem_ = file_ ? "" : valid_utf8(fmt::format("{}: {}", path, errno_text()));
  if (file_) lseek(file_.get(), 0, SEEK_END);
}

std::vector<health::KernelNews> KernelLog::read() {
  constexpr int most_reads = 256;
  std::vector<health::KernelNews> news;
  // Each read gives one record, and fails if that does not fit.
  std::array<char, 8 * kibibyte> record;  // NOLINT(*-member-init): read() fills it
  for (int reads = 0; file_ && reads < most_reads; ++reads) {
    const auto size = ::read(file_.get(), record.data(), record.size());
    if (size < 0 && errno == EPIPE) continue;  // the kernel has overwritten some
    at_end_ = size == 0 || (size < 0 && errno != EAGAIN);
    if (size <= 0) break;
    auto lines = split(unfinished_.append(record.data(), static_cast<std::size_t>(size)), '\n');
    std::string rest(lines.back().substr(0, record.size()));
    lines.pop_back();
    for (const std::string_view line : lines) {
      if (auto one = health::parse_kernel_line(line); one.index() > 0) news.push_back(std::move(one));
    }
    unfinished_ = std::move(rest);
  }
  return news;
}

}  // namespace gpumeter

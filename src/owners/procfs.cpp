#include "owners/procfs.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace gpumeter::owners {
namespace {

double bytes_in(std::uint64_t pages) {
  static const auto page_size = static_cast<double>(sysconf(_SC_PAGESIZE));
  return static_cast<double>(pages) * page_size;
}

}  // namespace

std::optional<ProcessStat> parse_stat(std::string_view text) {
  // The command may hold spaces and brackets, so fields are counted from the last bracket, starting at 3.
  const auto open = text.find('(');
  const auto close = text.rfind(") ");
  if (open == std::string_view::npos || close == std::string_view::npos || close < open) return std::nullopt;
  constexpr std::size_t last_field = 24;
  std::array<std::string_view, last_field + 1> fields;
  std::string_view rest = text.substr(close + 2);
  for (std::size_t i = 3; i <= last_field; ++i) std::tie(fields.at(i), rest) = cut(rest, " ");
  const auto number = [&](std::size_t field) { return parse_number<std::uint64_t>(trim(fields.at(field))); };
  const auto start_time = number(22);
  if (!start_time) return std::nullopt;

  static const auto ticks_per_second = static_cast<double>(sysconf(_SC_CLK_TCK));
  constexpr std::uint64_t exiting_flag = 4;
  return ProcessStat{
      .command = valid_utf8(text.substr(open + 1, close - open - 1)),
      .start_time = *start_time,
      .cpu_seconds = static_cast<double>(number(14).value_or(0) + number(15).value_or(0)) / ticks_per_second,
      .resident_bytes = bytes_in(number(24).value_or(0)),
      .exiting = fields[3] == "Z" || (number(9).value_or(0) & exiting_flag) != 0};
}

std::string Procfs::path(std::uint32_t pid, std::string_view file) const {
  return std::string(root_).append("/").append(std::to_string(pid)).append("/").append(file);
}

std::optional<ProcessStat> Procfs::stat(std::uint32_t pid) const {
  // This is read for every process in every round, and the kernel gives all of it at once.
  const Fd file(open(path(pid, "stat").c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::array<char, 1024> text;  // NOLINT(*-member-init): read() fills it
  const auto size = file ? read(file.get(), text.data(), text.size()) : -1;
  return size > 0 ? parse_stat({text.data(), static_cast<std::size_t>(size)}) : std::nullopt;
}

std::optional<unsigned> Procfs::uid(std::uint32_t pid) const {
  const auto status = read_file(path(pid, "status"));
  if (!status) return std::nullopt;
  const auto ids = value_of_line(*status, "Uid:");
  return parse_number<unsigned>(ids.substr(0, ids.find_first_of(" \t")));
}

std::optional<std::string> Procfs::cgroup(std::uint32_t pid) const {
  auto text = read_file(path(pid, "cgroup"));
  return text ? std::optional(std::move(*text)) : std::nullopt;
}

std::optional<double> Procfs::exact_resident_bytes(std::uint32_t pid) const {
  const std::string sizes = read_file(path(pid, "statm")).value_or("");
  const auto pages = parse_number<std::uint64_t>(cut(cut(sizes, " ").second, " ").first);
  return pages ? std::optional(bytes_in(*pages)) : std::nullopt;
}

std::optional<std::string> Procfs::memory_of(std::uint32_t pid, std::string_view file) const {
  return std::move(memory_of_each({&pid, 1}, file).front());
}

std::vector<std::optional<std::string>> Procfs::memory_of_each(std::span<const std::uint32_t> pids,
                                                               std::string_view file) const {
  std::vector<std::string> paths;
  for (const std::uint32_t pid : pids) paths.push_back(path(pid, file));
  return read_files_that_may_hang(paths, 4 * mebibyte);
}

bool Procfs::shows_our_pids() const {
  // A /proc from a namespace further out shows several pids for us.
  const auto status = read_file(under(root_, "self/status"));
  return status && !value_of_line(*status, "NSpid:").contains('\t');
}

bool Procfs::is_foreign() const {
  // The kernel gives the first PID namespace this fixed number.
  const std::string ours = link_target(under(root_, "self/ns/pid"));
  return !ours.empty() && ours != "pid:[4026531836]" && shows_our_pids();
}

bool Procfs::has_gpu_open(std::uint32_t pid) const {
  const std::string folder = path(pid, "fd");
  return std::ranges::any_of(entries_of(folder), [&](const DirectoryEntry& fd) {
    const std::string target = link_target(under(folder, fd.name));
    return target.contains("/dev/nvidia") || target == "/dev/dxg";
  });
}

}  // namespace gpumeter::owners

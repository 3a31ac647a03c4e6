#include "views/top/command_lines.hpp"

#include <thread>

#include "base/alarm.hpp"
#include "base/text.hpp"
#include "owners/procfs.hpp"

namespace gpumeter::views::tui {
namespace {

constexpr std::size_t longest_line = 8192;

/// A program may retitle itself.
constexpr Seconds reread_period = 60;
constexpr Seconds retry_period = 5;

std::optional<std::string> read_line(const owners::Procfs& procfs, std::uint32_t pid, const std::string& command) {
  const auto stat = procfs.stat(pid);
  if (!stat || valid_utf8(stat->command) != command) return "";
  auto words = procfs.memory_of(pid, "cmdline");
  if (!words) return std::nullopt;
  std::ranges::replace(*words, '\0', ' ');
  return valid_utf8(trim(std::string_view(*words).substr(0, longest_line)));
}

}  // namespace

struct CommandLines::Shared {
  using Name = std::pair<std::uint32_t, std::string>;  ///< a pid and its short name
  struct Entry {
    std::string line;
    Seconds due = 0;
    bool failed = false;

    /// One failure may be a busy host. Each further try at a stuck process would leave a thread behind.
    void take(const std::optional<std::string>& read) {
      if (read) line = *read;
      due = !read && failed ? never : steady_now() + (read ? reread_period : retry_period);
      failed = !read;
    }
  };

  void read_those_due() {
    std::unique_lock lock(mutex);
    const owners::Procfs files(procfs);
    std::vector<Name> due;
    for (const auto& [name, entry] : entries) {
      if (entry.due <= steady_now()) due.push_back(name);
    }
    for (const Name& name : due) {
      lock.unlock();
      const auto line = read_line(files, name.first, name.second);
      lock.lock();
      if (const auto entry = entries.find(name); entry != entries.end()) entry->second.take(line);
    }
  }

  std::mutex mutex;
  std::string procfs;
  std::map<Name, Entry> entries;
  Alarm alarm;
};

CommandLines::CommandLines() : shared_(std::make_shared<Shared>()) {
  std::thread([shared = shared_] {
    while (shared->alarm.sleep_for(retry_period)) shared->read_those_due();
  }).detach();
}

CommandLines::~CommandLines() { shared_->alarm.stop(); }

void CommandLines::follow(const HostView& host) {
  if (host.procfs.empty() || !host.snapshot) return;
  const std::scoped_lock lock(shared_->mutex);
  shared_->procfs = host.procfs;
  auto former = std::exchange(shared_->entries, {});
  for (const Gpu& gpu : host.snapshot->gpus) {
    for (const Process& process : gpu.processes) {
      if (process.command.empty()) continue;
      const Shared::Name name{process.use.pid, process.command};
      if (auto known = former.extract(name)) {
        shared_->entries.insert(std::move(known));
      } else if (shared_->entries.try_emplace(name).second) {
        shared_->alarm.ring();
      }
    }
  }
}

std::string CommandLines::of(const HostView& host, const Process& process) const {
  if (host.procfs.empty()) return process.command;
  const std::scoped_lock lock(shared_->mutex);
  const auto entry = shared_->entries.find({process.use.pid, process.command});
  return entry == shared_->entries.end() || entry->second.line.empty() ? process.command : entry->second.line;
}

}  // namespace gpumeter::views::tui

#include "serve/reloader.hpp"

#include <sys/inotify.h>

#include <filesystem>
#include <mutex>
#include <thread>

#include "base/bell.hpp"
#include "base/log.hpp"

namespace gpumeter {

struct Reloader::Shared {
  Shared(CountersSource given, Fd signals) : source(std::move(given)), hangups(std::move(signals)) {}

  [[noreturn]] void run() {
    constexpr Seconds least_gap = 2;
    constexpr Seconds settling = 0.1;
    // A network file system sends no notice of a change.
    constexpr Seconds longest_wait = 10;
    while (true) {
      watch_files();
      std::array<pollfd, 2> watched{{{hangups.get(), POLLIN, 0}, {notices.get(), POLLIN, 0}}};
      if (!source.has_changed()) poll_until(watched, steady_now() + longest_wait);
      if (watched[1].revents != 0) std::this_thread::sleep_for(as_duration(settling));
      drain(notices);
      if (!drain(hangups) && !source.has_changed()) continue;
      load();
      std::this_thread::sleep_for(as_duration(least_gap));
    }
  }

  /// The folder tells of a file or a link that is replaced, and the file itself of a write from another mount.
  void watch_files() const {
    for (const std::filesystem::path path : source.paths()) {
      for (const auto& watched : {path, path.parent_path() / "."})
        inotify_add_watch(notices.get(), watched.c_str(), IN_CLOSE_WRITE | IN_MOVED_TO | IN_DELETE);
    }
  }

  static bool drain(const Fd& fd) {
    std::array<char, 4096> unread;  // NOLINT(*-member-init): never looked at
    return read(fd.get(), unread.data(), unread.size()) > 0;
  }

  void load() {
    auto counters = source.load();
    // Each reload is worth a line, where the log would take the same words for a repeat.
    const std::string topic = fmt::format("reload {}", ++attempts);
    if (!counters) return log::warn(topic, counters.error() + "; the former fields stay");
    log::info(topic, "serving the fields of " + source.origin());
    const std::scoped_lock lock(mutex);
    loaded = std::move(*counters);
    ready.ring();
  }

  CountersSource source;
  Fd hangups;
  Fd notices{inotify_init1(IN_CLOEXEC | IN_NONBLOCK)};
  unsigned attempts = 0;
  Bell ready;
  std::mutex mutex;
  std::optional<dcgm::Counters> loaded;
};

Reloader::Reloader(CountersSource source, Fd hangups)
    : shared_(std::make_shared<Shared>(std::move(source), std::move(hangups))) {
  std::thread([shared = shared_] { shared->run(); }).detach();
}

int Reloader::fd() const { return shared_->ready.fd(); }

std::optional<dcgm::Counters> Reloader::take() {
  const std::scoped_lock lock(shared_->mutex);
  shared_->ready.clear();
  return std::exchange(shared_->loaded, std::nullopt);
}

}  // namespace gpumeter

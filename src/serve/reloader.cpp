#include "serve/reloader.hpp"

#include <sys/eventfd.h>
#include <sys/signalfd.h>

#include <mutex>
#include <thread>

#include "base/log.hpp"

namespace gpumeter {

struct Reloader::Shared {
  Shared(CountersSource given, Fd signals) : source(std::move(given)), hangups(std::move(signals)) {}

  [[noreturn]] void run() {
    constexpr Seconds period = 2;
    while (true) {
      signalfd_siginfo signal{};
      const bool asked = wait_readable(hangups.get(), steady_now() + period) && read(hangups.get(), &signal, sizeof signal) > 0;
      if (!asked && !source.has_changed()) continue;
      load();
      std::this_thread::sleep_for(as_duration(period));
    }
  }

  void load() {
    auto counters = source.load();
    // Each reload is worth a line, where the log would take the same words for a repeat.
    const std::string topic = fmt::format("reload {}", ++attempts);
    if (!counters) return log::warn(topic, counters.error() + "; the former fields stay");
    log::info(topic, "serving the fields of " + source.origin());
    const std::scoped_lock lock(mutex);
    loaded = std::move(*counters);
    eventfd_write(ready.get(), 1);
  }

  CountersSource source;
  Fd hangups;
  unsigned attempts = 0;
  Fd ready{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  std::mutex mutex;
  std::optional<dcgm::Counters> loaded;
};

Reloader::Reloader(CountersSource source, Fd hangups)
    : shared_(std::make_shared<Shared>(std::move(source), std::move(hangups))) {
  std::thread([shared = shared_] { shared->run(); }).detach();
}

int Reloader::fd() const { return shared_->ready.get(); }

std::optional<dcgm::Counters> Reloader::take() {
  const std::scoped_lock lock(shared_->mutex);
  eventfd_t count = 0;
  eventfd_read(shared_->ready.get(), &count);
  return std::exchange(shared_->loaded, std::nullopt);
}

}  // namespace gpumeter

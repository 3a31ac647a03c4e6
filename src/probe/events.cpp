#include "probe/events.hpp"

#include <csignal>

namespace gpumeter::probe {
namespace {

/// In milliseconds. The first waits are short, since one that has begun may not cover a GPU that registers later.
constexpr unsigned shortest_wait = 500;
constexpr unsigned longest_wait = 5000;
constexpr int interruption = SIGUSR1;

void deliver(Session& session, std::deque<Worker>& workers, const nvml::EventData& event) {
  constexpr nvml::u64 largest_xid = 999;
  for (Worker& worker : workers) {
    if (!worker.has(event.device)) continue;
    if (event.type == nvml::event_xid) {
      // NVML itself reports an XID that it does not know as 999.
      const auto code = static_cast<unsigned>(std::min(event.data, largest_xid));
      const bool on_slice = event.gpu_instance != nvml::no_instance;
      session.channel.send(XidEvent{worker.index(), code, on_slice ? std::optional(event.gpu_instance) : std::nullopt});
    }
    worker.refresh();
  }
}

void watch(Session& session, std::deque<Worker>& workers) {
  Caller driver = session.caller(event_lane);
  unsigned wait = shortest_wait;
  while (session.events != nullptr && !session.ending.stopped()) {
    nvml::EventData event{};
    const Seconds began = steady_now();
    const Return code = driver.call<Fn::event_wait>(session.events, &event, wait);
    wait = code == Return::timeout ? std::min(2 * wait, longest_wait) : shortest_wait;
    if (code == Return::success) {
      deliver(session, workers, event);
    } else {
      // A lost GPU or an empty set fails the wait at once, every time.
      session.ending.sleep_until(began + (code == Return::timeout ? 0.1 : 1));
    }
  }
}

}  // namespace

EventWatcher::EventWatcher(Session& session, std::deque<Worker>& workers)
    : thread_([this, &session, &workers] {
        watch(session, workers);
        finished_ = true;
      }) {}

EventWatcher::~EventWatcher() {
  struct sigaction action{};
  action.sa_handler = [](int) {};
  sigaction(interruption, &action, nullptr);
  while (!finished_) {
    pthread_kill(thread_.native_handle(), interruption);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

}  // namespace gpumeter::probe

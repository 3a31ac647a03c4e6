#pragma once

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <unordered_map>
#include <variant>

#include "owners/context.hpp"

namespace gpumeter::owners {

/// Answers questions on a thread of its own, so that a source that is slow or stuck never holds up the one who asks.
/// What is missing or has failed is asked again, less and less often, for as long as someone wants it. An answer that
/// has a member `provisional` which is true is used, and asked again as well.
template <class Value, class Hint = std::monostate>
class Lookup {
 public:
  /// Nothing, where the source works and does not know the key.
  using Fetch = std::function<Result<std::optional<Value>>(const std::string& key, const Hint& hint)>;

  struct Answer {
    std::shared_ptr<const Value> value{};  ///< the last good one
    bool known_missing = false;
    bool failed = false;
    Seconds first_asked_at = 0;
  };

  /// If one question takes too long, `source` is reported as failing. All else is for `fetch` to report.
  Lookup(ContextPtr context, std::string source, Fetch fetch)
      : shared_(std::make_shared<Shared>(std::move(context), std::move(source), std::move(fetch))) {}
  Lookup(const Lookup&) = delete;
  Lookup& operator=(const Lookup&) = delete;
  ~Lookup() {
    const std::scoped_lock lock(shared_->mutex);
    shared_->stopped = true;
    shared_->work.notify_all();
  }

  /// Returns at once with what is known. News of the answer comes through the context.
  Answer ask(const std::string& key, Seconds now, const Hint& hint = {}) {
    const std::scoped_lock lock(shared_->mutex);
    Entry& entry = shared_->entries.try_emplace(key, Entry{{.first_asked_at = now}}).first->second;
    entry.wanted_at = now;
    if (!entry.queued && now >= entry.ask_again_at) {
      entry.queued = true;
      entry.hint = hint;
      if (!std::exchange(shared_->at_work, true)) shared_->context->begin_question();
      shared_->queue.push_back(key);
      shared_->work.notify_one();
      if (!std::exchange(started_, true)) std::thread([shared = shared_] { shared->serve(); }).detach();
    }
    return entry.answer;
  }

  /// Call now and then: forgets what nobody wants any more, and notices a question that is stuck.
  void tidy(Seconds now) {
    const std::scoped_lock lock(shared_->mutex);
    auto& entries = shared_->entries;
    if (std::erase_if(entries, [&](const auto& entry) { return now - entry.second.wanted_at > forget_after; }) > 0) {
      std::erase_if(shared_->queue, [&](const std::string& key) { return !entries.contains(key); });
      entries.rehash(0);
      if (entries.empty()) shared_->context->withdraw(shared_->source);
    }
    if (shared_->busy_since && steady_now() - *shared_->busy_since > stuck_after) {
      shared_->context->report(shared_->source, failure("{}", stuck));
    }
  }

 private:
  static constexpr Seconds forget_after = 90;
  static constexpr Seconds stuck_after = 5;
  static constexpr std::string_view stuck = "no answer within 5 s";
  static constexpr Seconds first_pause = 0.5;
  static constexpr Seconds longest_pause = 60;

  struct Entry {
    Answer answer;
    Hint hint{};
    Seconds wanted_at = 0;
    Seconds ask_again_at = 0;
    Seconds pause = first_pause;
    bool queued = false;
  };

  struct Shared {
    Shared(ContextPtr given_context, std::string given_source, Fetch given_fetch)
        : context(std::move(given_context)), source(std::move(given_source)), fetch(std::move(given_fetch)) {}

    void serve() {
      std::unique_lock lock(mutex);
      while (work.wait(lock, [this] { return stopped || !queue.empty(); }), !stopped) {
        const std::string key = std::move(queue.front());
        queue.pop_front();
        const Hint hint = entries.at(key).hint;
        busy_since = steady_now();
        lock.unlock();
        auto fetched = fetch(key, hint);
        lock.lock();
        busy_since.reset();
        context->withdraw(source, stuck);
        if (const auto entry = entries.find(key); entry != entries.end()) store(entry->second, std::move(fetched));
        if (queue.empty() && std::exchange(at_work, false)) context->end_question();
      }
    }

    void store(Entry& entry, Result<std::optional<Value>> fetched) {
      const bool found = fetched && *fetched;
      bool news = std::exchange(entry.answer.known_missing, fetched && !found) != (fetched && !found);
      news = std::exchange(entry.answer.failed, !fetched) != !fetched || news;
      bool settled = found;
      if (found) {
        if constexpr (requires { (*fetched)->provisional; }) settled = !(*fetched)->provisional;
        news = news || !entry.answer.value || *entry.answer.value != **fetched;
        if (news) entry.answer.value = std::make_shared<const Value>(std::move(**fetched));
      }
      entry.queued = false;
      entry.ask_again_at = settled ? never : entry.wanted_at + entry.pause;
      entry.pause = std::min(entry.pause * 1.5, longest_pause);
      if (news) context->announce_news();
    }

    const ContextPtr context;
    const std::string source;
    const Fetch fetch;

    std::mutex mutex;
    std::condition_variable work;
    std::unordered_map<std::string, Entry> entries;
    std::deque<std::string> queue;
    std::optional<Seconds> busy_since;
    bool at_work = false;
    bool stopped = false;
  };

  std::shared_ptr<Shared> shared_;
  bool started_ = false;
};

}  // namespace gpumeter::owners

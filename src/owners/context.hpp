#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "base/bell.hpp"
#include "base/result.hpp"
#include "model/owner.hpp"
#include "owners/config.hpp"

namespace gpumeter::owners {

/// What every source shares. A source's thread can be stuck for good, so it is never joined, and it keeps this alive.
class Context {
 public:
  explicit Context(Config given);

  const Config config;

  /// Records and logs whether a source works. One that never reports is not in use on this host.
  void report(const std::string& source, const Result<>& outcome);

  /// Takes a source off the list, if it has `only_with` for its problem or that is empty.
  void withdraw(const std::string& source, std::string_view only_with = {});
  bool works(const std::string& source) const;
  std::vector<SourceStatus> sources() const;

  /// Tells the agent that some source has learnt something.
  void announce_news();

  /// Readable while there is news.
  int news_fd() const { return news_.fd(); }
  void clear_news() const { news_.clear(); }

  /// Counts the lookups and first polls that have yet to be answered.
  void begin_question() { ++open_questions_; }
  void end_question();
  bool has_open_questions() const { return open_questions_ > 0; }

  /// Rises with each piece of news.
  std::uint64_t version() const { return version_; }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::string> problems_;
  Bell news_;
  std::atomic<int> open_questions_ = 0;
  std::atomic<std::uint64_t> version_ = 1;
};

using ContextPtr = std::shared_ptr<Context>;

/// The first of `paths` that exists below the root, or that cannot be seen for lack of permission.
std::optional<std::string> first_present(const Config& config, std::initializer_list<const char*> paths);

}  // namespace gpumeter::owners

#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "base/fd.hpp"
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
  int news_fd() const { return news_.get(); }
  void clear_news() const;

  /// Rises with each piece of news.
  std::uint64_t version() const { return version_; }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::string> problems_;
  Fd news_;
  std::atomic<std::uint64_t> version_ = 1;
};

using ContextPtr = std::shared_ptr<Context>;

/// The first of `paths` that exists below the root, or that cannot be seen for lack of permission.
std::optional<std::string> first_present(const Config& config, std::initializer_list<const char*> paths);

}  // namespace gpumeter::owners

#include "owners/context.hpp"

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace gpumeter::owners {

Context::Context(Config given) : config(std::move(given)) {}

void Context::report(const std::string& source, const Result<>& outcome) {
  const std::string problem = outcome ? "" : valid_utf8(outcome.error());
  {
    const std::scoped_lock lock(mutex_);
    const auto [entry, is_new] = problems_.try_emplace(source, problem);
    if (!is_new && std::exchange(entry->second, problem) == problem) return;
  }
  outcome ? log::recovered(source, "working again") : log::warn(source, problem);
  announce_news();
}

void Context::withdraw(const std::string& source, std::string_view only_with) {
  const std::scoped_lock lock(mutex_);
  const auto entry = problems_.find(source);
  if (entry != problems_.end() && (only_with.empty() || entry->second == only_with)) problems_.erase(entry);
}

bool Context::works(const std::string& source) const {
  const std::scoped_lock lock(mutex_);
  const auto entry = problems_.find(source);
  return entry != problems_.end() && entry->second.empty();
}

std::vector<SourceStatus> Context::sources() const {
  const std::scoped_lock lock(mutex_);
  std::vector<SourceStatus> list;
  list.reserve(problems_.size());
  for (const auto& [name, problem] : problems_) list.push_back({name, problem});
  return list;
}

void Context::announce_news() {
  ++version_;
  news_.ring();
}

void Context::end_question() {
  if (--open_questions_ == 0 && config.needs.at_once) announce_news();
}

std::optional<std::string> first_present(const Config& config, std::initializer_list<const char*> paths) {
  for (const char* path : paths) {
    std::string full = under(config.paths.rootfs, path);
    if (access(full.c_str(), F_OK) == 0 || errno == EACCES) return full;
  }
  return std::nullopt;
}

}  // namespace gpumeter::owners

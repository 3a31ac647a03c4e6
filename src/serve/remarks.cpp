#include "serve/remarks.hpp"

#include <fmt/format.h>

#include "base/log.hpp"

namespace gpumeter {

void Remarks::listen_to(Vocabularies vocabularies) {
  vocabularies_ = std::move(vocabularies);
  until_.reset();
}

void Remarks::consider(const SnapshotPtr& snapshot) {
  if (vocabularies_.empty() || std::exchange(considered_, snapshot->good_until) == snapshot->good_until) return;
  if (snapshot->driver.state != DriverState::ok || snapshot->gpus.empty()) return;
  std::map<std::string, std::vector<std::string>> news;
  for (const auto& vocabulary : vocabularies_) {
    for (const Remark& remark : vocabulary->remarks(*snapshot)) {
      if (said_.insert(remark).second) news[remark.reason].push_back(remark.subject);
    }
  }
  for (const auto& [reason, subjects] : news) log::warn(reason, fmt::format("{}", fmt::join(subjects, ", ")));

  constexpr Seconds slow_start = 2;
  if (!until_) until_ = steady_now() + slow_start + (1.5 * snapshot->interval);
  if (steady_now() > *until_) vocabularies_.clear();
}

}  // namespace gpumeter

#pragma once

#include <set>

#include "export/vocabulary.hpp"

namespace gpumeter {

/// Logs, once each, what the vocabularies were asked for and cannot serve.
class Remarks {
 public:
  /// Call at the start and after a reload.
  void listen_to(Vocabularies vocabularies);

  /// It looks only at the first few Snapshots, by when a reading that needs two samples has had them.
  void consider(const SnapshotPtr& snapshot);

 private:
  Vocabularies vocabularies_;
  std::optional<Seconds> until_;
  Seconds considered_ = 0;
  std::set<Remark> said_;
};

}  // namespace gpumeter

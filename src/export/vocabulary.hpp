#pragma once

#include <memory>

#include "export/exposition.hpp"
#include "model/needs.hpp"
#include "model/snapshot.hpp"

namespace gpumeter {

/// Something that was asked for and cannot be served.
struct Remark {
  std::string reason;
  std::string subject;

  auto operator<=>(const Remark&) const = default;
};

/// A set of metric names. One thread at a time may `write`, while any may call the rest.
class Vocabulary {
 public:
  Vocabulary() = default;
  Vocabulary(const Vocabulary&) = delete;
  Vocabulary& operator=(const Vocabulary&) = delete;
  virtual ~Vocabulary() = default;

  virtual void add_needs(Needs& needs) const = 0;
  virtual void write(const Snapshot& snapshot, Exposition& out) = 0;
  virtual std::vector<Remark> remarks(const Snapshot& /*snapshot*/) const { return {}; }

  /// OpenMetrics would rename a counter that does not end in _total, as other tools' do not.
  virtual bool fits_open_metrics() const { return false; }
};

using Vocabularies = std::vector<std::shared_ptr<Vocabulary>>;

}  // namespace gpumeter

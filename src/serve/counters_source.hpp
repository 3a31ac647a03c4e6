#pragma once

#include "export/dcgm/counters.hpp"
#include "serve/options.hpp"

namespace gpumeter {

/// The file, ConfigMap or built-in list that has dcgm-exporter's fields.
class CountersSource {
 public:
  CountersSource(const ServeOptions& options, const AgentConfig& config);

  Result<dcgm::Counters> load();

  /// Whether the file has been written, replaced or removed since it was last loaded.
  bool has_changed() const { return stamp() != loaded_stamp_; }

  /// Where the file is looked for.
  const std::vector<std::string>& paths() const { return paths_; }

  /// For a person: where the last load came from.
  const std::string& origin() const { return origin_; }

 private:
  Result<std::string> read();
  std::string stamp() const;

  CountersChoice choice_;
  owners::Config kubernetes_;
  std::vector<std::string> paths_;  // the first that exists is read
  std::string built_in_;            // for when none does
  std::string origin_;
  std::string loaded_stamp_;
};

}  // namespace gpumeter

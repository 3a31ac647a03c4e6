#pragma once

#include "owners/context.hpp"

namespace gpumeter::owners::kubernetes {

/// Names a pod's container from the runtime's and the kubelet's own files, for when the API cannot. It needs root.
class NodeFiles {
 public:
  explicit NodeFiles(ContextPtr context) : context_(std::move(context)) {}

  Result<std::optional<Owner>> operator()(const std::string& container_id, const std::string& pod_uid);

  static bool exist(const Config& config);

 private:
  Result<std::optional<Owner>> from_log_names(const std::string& container_id);

  ContextPtr context_;
  std::map<std::string, std::string> log_names_;  // by container id
  Seconds listed_at_ = 0;
};

}  // namespace gpumeter::owners::kubernetes

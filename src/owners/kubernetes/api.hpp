#pragma once

#include "base/alarm.hpp"
#include "owners/context.hpp"
#include "owners/kubernetes/pod_store.hpp"

namespace gpumeter::owners::kubernetes {

/// Lists and then watches this node's pods until `stop` is stopped. Through any failure, the store keeps what it has.
void follow_pods(Context& context, PodStore& store, Alarm& stop);

/// The devices in this node's ResourceSlices.
struct DraDevices {
  std::map<std::string, DeviceId> by_pool_and_name;
  bool provisional = true;  ///< slices can be made and unmade on demand

  bool operator==(const DraDevices&) const = default;
};

Result<DraDevices> list_dra_devices(const Config& config);

/// One key of a ConfigMap. It blocks until the API server has answered.
Result<std::string> read_config_map(const Config& config, const std::string& map_namespace, const std::string& name,
                                    const std::string& key);

}  // namespace gpumeter::owners::kubernetes

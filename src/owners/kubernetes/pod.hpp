#pragma once

#include <string>
#include <vector>

#include "owners/config.hpp"
#include "owners/devices.hpp"

namespace gpumeter::net {
class Json;
}

namespace gpumeter::owners::kubernetes {

/// The little that is kept of a pod. Its arguments and environment never are.
struct Pod {
  struct Container {
    OwnerPtr owner;
    std::vector<std::string> ids{};  ///< its present one, and its last
    std::vector<DeviceId> hami_devices{};
  };

  std::string uid{};
  std::string cgroup_uid{};  ///< differs for a static pod
  std::string pod_namespace{};
  std::string name{};
  bool finished = false;
  bool placed_by_hami = false;
  std::vector<Container> containers{};  ///< init containers first

  const Container* container_named(std::string_view wanted) const;
  bool operator==(const Pod& other) const;
};

Pod parse_pod(net::Json pod, const Config& config);

}  // namespace gpumeter::owners::kubernetes

#pragma once

#include "owners/devices.hpp"
#include "owners/poller.hpp"

namespace gpumeter::owners::kubernetes {

/// A container to which the kubelet has given GPUs.
struct Holding {
  OwnerName name;
  std::map<DeviceId, Terms> devices{};
  std::vector<Terms> claims{};

  bool operator==(const Holding&) const = default;
};

using Holdings = std::vector<Holding>;

/// Reads a ListPodResourcesResponse.
Result<Holdings> parse_pod_resources(std::string_view message);

/// The kubelet has no watch, so it is asked each round.
Poller<Holdings>::Outcome poll_kubelet(Context& context);

}  // namespace gpumeter::owners::kubernetes

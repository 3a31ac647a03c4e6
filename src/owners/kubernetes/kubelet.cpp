#include "owners/kubernetes/kubelet.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "net/grpc.hpp"
#include "owners/protobuf.hpp"

namespace gpumeter::owners::kubernetes {
namespace {

constexpr Seconds pause_without_kubelet = 5;

// ListPodResourcesResponse {1 PodResources*}
// PodResources {1 name, 2 namespace, 3 ContainerResources*}
// ContainerResources {1 name, 2 ContainerDevices*, 5 DynamicResource*}
// ContainerDevices {1 resource_name, 2 device_ids*}
// DynamicResource {2 claim_name, 3 claim_namespace, 4 ClaimResource* {2 driver_name, 3 pool_name, 4 device_name}}

/// Resources can be renamed, so a GPU is known by its id. Replicas of one GPU are that GPU once.
std::map<DeviceId, Terms> plugin_devices(std::string_view container) {
  std::map<DeviceId, Terms> devices;
  for_each_field(container, 2, [&](std::string_view resource) {
    const std::string_view name = last_field(resource, 1);
    const bool surely_gpu = name.starts_with("nvidia.com/gpu") || name.starts_with("nvidia.com/mig");
    for_each_field(resource, 2, [&](std::string_view spelt) {
      const auto [id, replica] = cut(spelt, spelt.contains("/vgpu") ? "/vgpu" : "::");
      const auto device = parse_device_id(id);
      if (!device && !surely_gpu) return;
      Terms& terms = devices[device.value_or(DeviceId{.unknown = valid_utf8(id)})];
      if (!replica.empty()) terms.replicas.push_back(valid_utf8(replica));
    });
  });
  for (auto& [device, terms] : devices) std::ranges::sort(terms.replicas);
  return devices;
}

std::vector<Terms> dra_claims(std::string_view container) {
  std::vector<Terms> claims;
  for_each_field(container, 5, [&](std::string_view dynamic) {
    for_each_field(dynamic, 4, [&](std::string_view claim) {
      if (last_field(claim, 2) != dra_driver) return;
      claims.push_back({.claim = Terms::DraClaim{text_field(dynamic, 2), text_field(dynamic, 3), text_field(claim, 3),
                                                 text_field(claim, 4)}});
    });
  });
  std::ranges::sort(claims, {}, &Terms::claim);
  return claims;
}

Result<Holdings> ask(const std::string& socket) {
  const auto reply = net::grpc_call({socket, "/v1.PodResourcesLister/List"});
  if (!reply) return failure("{}: {}", socket, reply.error());
  if (reply->status != net::GrpcReply::ok) return failure("{}: gRPC status {}", socket, reply->status);
  return parse_pod_resources(reply->message);
}

}  // namespace

Result<Holdings> parse_pod_resources(std::string_view message) try {
  Holdings holdings;
  for_each_field(message, 1, [&](std::string_view pod) {
    for_each_field(pod, 3, [&](std::string_view container) {
      Holding holding{{}, plugin_devices(container), dra_claims(container)};
      if (holding.devices.empty() && holding.claims.empty()) return;
      holding.name = {OwnerKind::pod, text_field(pod, 2), text_field(pod, 1), text_field(container, 1)};
      holdings.push_back(std::move(holding));
    });
  });
  // The kubelet's order changes from call to call.
  std::ranges::sort(holdings, {}, &Holding::name);
  return holdings;
} catch (const protozero::exception&) {
  return failure("the kubelet's answer is garbled");
}

Poller<Holdings>::Outcome poll_kubelet(Context& context) {
  const Config& config = context.config;
  // The folder is what is looked for, since the socket is missing while the kubelet restarts.
  const auto folder = first_present(config, {"var/lib/kubelet/pod-resources", "var/lib/k0s/kubelet/pod-resources",
                                             "var/snap/microk8s/common/var/lib/kubelet/pod-resources"});
  if (config.kubelet_socket.empty() && !folder) return {std::nullopt, pause_without_kubelet};
  auto holdings = ask(config.kubelet_socket.empty() ? under(*folder, "kubelet.sock") : config.kubelet_socket);
  context.report("kubelet", outcome_of(holdings));
  return {holdings ? std::optional(std::move(*holdings)) : std::nullopt, config.poll_period};
}

}  // namespace gpumeter::owners::kubernetes

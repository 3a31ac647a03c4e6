#include <protozero/pbf_writer.hpp>

#include "net/grpc.hpp"
#include "owners/containers.hpp"
#include "owners/protobuf.hpp"

namespace gpumeter::owners {
namespace {

using Found = Result<std::optional<Owner>>;

constexpr Seconds timeout = 3;

Result<net::GrpcReply> call(net::GrpcCall request) {
  request.timeout = timeout;
  auto reply = net::grpc_call(request);
  if (!reply) return failure("{}: {}", request.socket_path, reply.error());
  // A name that containerd would not allow is simply not one of its containers.
  constexpr unsigned invalid_argument = 3;
  constexpr unsigned failed_precondition = 9;
  const unsigned status = reply->status;
  const bool understood = status == net::GrpcReply::ok || status == net::GrpcReply::not_found ||
                          status == invalid_argument || status == failed_precondition;
  return understood ? reply : failure("{}: gRPC status {}", request.socket_path, status);
}

/// GetContainerRequest {1 id}; GetContainerResponse {1 Container {1 id, 2 labels, 3 image}}
Found get_container(const std::string& socket, const std::string& space, const std::string& id) {
  std::string request;
  protozero::pbf_writer(request).add_string(1, id);
  const auto reply =
      call({socket, "/containerd.services.containers.v1.Containers/Get", request, {{"containerd-namespace", space}}});
  if (!reply) return std::unexpected(reply.error());
  if (reply->status != net::GrpcReply::ok) return std::nullopt;
  const std::string_view container = last_field(reply->message, 1);
  Owner owner{{.kind = OwnerKind::container, .container = id}, {.image = text_field(container, 3)}};
  for_each_field(container, 2, [&](std::string_view label) {
    if (last_field(label, 1) == "nerdctl/name") owner.name.container = text_field(label, 2);
  });
  return owner;
}

/// ListNamespacesResponse {1 Namespace* {1 name}}. Docker and Kubernetes keep names of their own for theirs.
Found search_namespaces(const std::string& socket, const std::string& id) {
  const auto reply = call({socket, "/containerd.services.namespaces.v1.Namespaces/List"});
  if (!reply) return std::unexpected(reply.error());
  Found found = std::nullopt;
  for_each_field(reply->message, 1, [&](std::string_view entry) {
    const std::string space = text_field(entry, 1);
    if (found == std::nullopt && space != "moby" && space != "k8s.io") found = get_container(socket, space, id);
  });
  return found;
}

}  // namespace

Found ask_containerd(const Config& config, const std::string& key) try {
  const auto socket = config.containerd_socket.empty() ? first_present(config, {"run/containerd/containerd.sock"})
                                                       : config.containerd_socket;
  if (!socket) return std::nullopt;
  const auto [space, name] = cut(key, "/");
  return name.empty() ? search_namespaces(*socket, key) : get_container(*socket, std::string(space), std::string(name));
} catch (const protozero::exception&) {
  return failure("containerd's answer is garbled");
}

}  // namespace gpumeter::owners

#pragma once

#include "owners/lookup.hpp"

namespace gpumeter::owners {

/// Docker, Podman and plain containerd. The key is a container's id, or containerd's "NAMESPACE/NAME". The hint is
/// the uid of a process in it, whose rootless runtime is asked too.
using ContainerLookup = Lookup<Owner, unsigned>;
ContainerLookup::Fetch container_finder(const ContextPtr& context);

/// A container that plain containerd runs.
Result<std::optional<Owner>> ask_containerd(const Config& config, const std::string& key);

}  // namespace gpumeter::owners

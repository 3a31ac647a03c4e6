#pragma once

#include "probe/caller.hpp"

namespace gpumeter::probe {

/// Fails only if the GPU cannot give its UUID for some other reason than having none.
Answer<Identity> read_identity(Caller& driver, nvml::Device handle, unsigned index);

}  // namespace gpumeter::probe

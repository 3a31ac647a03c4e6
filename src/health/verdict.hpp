#pragma once

#include "model/snapshot.hpp"

namespace gpumeter::health {

/// Whatever calls for a reset, a reboot or a replacement has failed. Any other problem is a warning.
Verdict judge(const Gpu& gpu);

}  // namespace gpumeter::health

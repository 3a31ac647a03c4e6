#pragma once

#include <string>

#include "base/result.hpp"

namespace gpumeter::compat {

struct NvConf {
  unsigned update_every = 1;
  unsigned priority = 60000;
  unsigned memory_factor = 1;
  bool legacy = false;
};

/// python.d/nv.conf in Netdata's own folders, or else in the usual one below `rootfs`. It need not be there.
Result<NvConf> read_nv_conf(const std::string& rootfs);

}  // namespace gpumeter::compat

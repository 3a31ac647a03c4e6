#pragma once

#include "model/health.hpp"

namespace gpumeter::health {

struct XidMeaning {
  std::string_view text;
  std::string_view blame;  ///< application, driver, firmware, hardware, link, or secondary for an echo of another
  Action action;
  bool warns = false;  ///< though it calls for nothing yet
};

XidMeaning meaning_of(unsigned xid);

}  // namespace gpumeter::health

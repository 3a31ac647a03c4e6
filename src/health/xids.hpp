#pragma once

#include "model/health.hpp"

namespace gpumeter::health {

struct XidMeaning {
  std::string_view text;
  std::string_view blame;  ///< application, driver, firmware, hardware, link, or secondary for an echo of another
  Action action;
  bool warns = false;  ///< though it calls for nothing yet

  bool spoils_verdict() const { return warns || action >= Action::reset; }
};

/// `fatal` is the kernel's word for it, which decides for some.
XidMeaning meaning_of(unsigned xid, bool fatal);

}  // namespace gpumeter::health

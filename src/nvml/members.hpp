#pragma once

#include <boost/pfr/core.hpp>
#include <cstddef>

namespace gpumeter::nvml {

/// Calls `visit(member, position)` on the members of one of the driver's structs, leaving out its version word.
template <class Struct, class Visit>
void for_each_member(Struct& whole, Visit visit) {
  constexpr std::size_t skipped = requires { whole.version; } ? 1 : 0;
  boost::pfr::for_each_field(whole, [&](auto& member, std::size_t index) {
    if (index > 0 || skipped == 0) visit(member, index - skipped);
  });
}

}  // namespace gpumeter::nvml

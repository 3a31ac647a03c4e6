#pragma once

#include "owners/lookup.hpp"

namespace gpumeter::owners {

/// Names for uids. A directory service can hang, so they are looked up in the background.
class Users {
 public:
  explicit Users(const ContextPtr& context);

  /// Nothing while it is being looked up. A uid whose name cannot be had is its number.
  std::optional<std::string> name(unsigned uid, Seconds now);
  void tidy(Seconds now) { lookup_.tidy(now); }

 private:
  Lookup<std::string> lookup_;
};

}  // namespace gpumeter::owners

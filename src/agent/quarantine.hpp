#pragma once

#include <map>
#include <set>
#include <vector>

#include "probe/protocol.hpp"

namespace gpumeter {

/// Remembers which calls crashed the library, so that one bad call or GPU does not take down each new probe too.
class Quarantine {
 public:
  void blame(unsigned lane, nvml::Fn function, Seconds now);
  std::vector<probe::Avoid> calls_to_avoid() const;

 private:
  struct Record {
    std::set<nvml::Fn> functions;
    Seconds hold = 0;
    Seconds until = 0;
  };

  std::map<unsigned, Record> lanes_;
};

}  // namespace gpumeter

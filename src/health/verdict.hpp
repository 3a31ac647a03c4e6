#pragma once

#include "model/snapshot.hpp"

namespace gpumeter::health {

/// Gives one GPU's verdicts. Whatever calls for a reset, a reboot or a replacement has failed, and any other problem
/// is a warning. A problem lasts while the reading that showed it cannot be had.
class Judge {
 public:
  /// `links_of_peers` is the most NVLinks that are up on a GPU of the same model.
  Verdict judge(const Gpu& gpu, double links_of_peers);

  /// Its links may have been set up differently now.
  void note_reset() { most_links_up_ = 0; }

 private:
  std::vector<Problem> find_problems(const Gpu& gpu, double links_of_peers);
  double links_expected(const Readings& readings, double links_of_peers);

  std::vector<Problem> lasting_;
  double most_links_up_ = 0;
  bool was_up_ = false;  // when it was last looked at
};

}  // namespace gpumeter::health

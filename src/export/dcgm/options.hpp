#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/result.hpp"
#include "model/needs.hpp"

namespace gpumeter::dcgm {

/// The GPUs and MIG slices that get series.
struct Selection {
  /// Ranges of ids. With none, it has every id.
  struct Ids {
    std::vector<std::pair<unsigned, unsigned>> ranges{};

    bool has(unsigned id) const;
  };

  /// With neither, a GPU's slices if it has any, and else the GPU.
  std::optional<Ids> gpus{};
  std::optional<Ids> slices{};

  /// "f", "g", "i", "g:0,2-4" or "g+i:3".
  static Result<Selection> parse(std::string_view text);
};

struct Options {
  bool tkestack = false;  ///< tkestack's labels, and its series for each container
  Selection selection{};

  std::string host{};  ///< empty for the system's name
  std::string host_label = "Hostname";
  bool no_host = false;
  bool old_names = false;
  bool no_blanks_in_model = false;

  bool kubernetes = false;
  bool pod_labels = false;
  std::vector<std::function<bool(std::string_view)>> label_filters{};  ///< with none, every key passes
  bool pod_uid = false;
  bool shared_gpus = false;
  bool dra = false;
  bool containers = false;
  JobFileFolder job_folder{};

  Seconds xid_window = 300;
  Seconds clock_event_window = 300;

  /// The release that renamed the host label also said more about health.
  bool is_later_release() const { return host_label != "Hostname"; }
};

}  // namespace gpumeter::dcgm

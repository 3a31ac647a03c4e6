#pragma once

// Netdata's protocol for external plugins.

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/clock.hpp"

namespace gpumeter::netdata {

struct Dimension {
  std::string id;    ///< ASCII letters, digits and underscores
  std::string name;  ///< any text
  double value = 0;
  unsigned divisor = 1;
};

struct Chart {
  std::string_view id;
  std::string title;
  std::string_view units;
  std::string_view family;
  std::string_view context;
  std::string_view type = "line";
  std::vector<Dimension> dimensions{};  ///< those that have a value now
};

/// Declares each chart and dimension when it first has a value, and retires it once it has had none for a while.
class Conversation {
 public:
  static constexpr Seconds patience = 300;

  /// Each chart's priority is one more than that of the chart before it.
  Conversation(unsigned update_every, unsigned first_priority)
      : update_every_(update_every), first_priority_(first_priority) {}

  /// The lines for one period. `charts` are the same ones, in the same order, each time.
  std::string update(std::span<const Chart> charts, Seconds now);

 private:
  struct Known {
    struct Line {
      std::string declaration;
      Seconds seen_at = 0;
    };

    std::string title;
    std::map<std::string, Line, std::less<>> dimensions;
    std::optional<Seconds> updated_at;
  };

  void declare(const Chart& chart, Known& known, unsigned priority, Seconds now, std::string& out) const;

  unsigned update_every_;
  unsigned first_priority_;
  std::vector<Known> known_;
};

}  // namespace gpumeter::netdata

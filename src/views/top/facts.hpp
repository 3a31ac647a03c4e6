#pragma once

// What only the pages have room for.

#include "views/top/line.hpp"
#include "views/top/process_rows.hpp"

namespace gpumeter::views::tui {

struct Fact {
  std::string label;
  Cell value;
};

using Facts = std::vector<Fact>;

Facts board_facts(const Gpu& gpu);

/// The latest first. `now` is by the host's clock.
Facts xid_facts(const Gpu& gpu, Seconds now);

Facts owner_facts(const Owner& owner);

/// "load 94%, memory 71.0G, held 3h, busy 2h, 1.9kWh".
Cell account_of(const Workload& workload);

/// Those with a value, each beside its label.
Lines fact_lines(const Facts& facts, unsigned width);

}  // namespace gpumeter::views::tui

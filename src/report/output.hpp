#pragma once

#include "report/bill.hpp"
#include "views/terminal.hpp"

namespace gpumeter::report {

struct Report {
  Period period;
  Grouping grouping;
  bool priced = false;
  Bill bill{};
  std::vector<std::string> warnings{};
};

/// What the bill lacks or has had to estimate, for a person.
std::vector<std::string> warnings_about(const Bill& bill, Period period);

std::string as_table(const Report& report, views::Terminal terminal);
std::string as_csv(const Report& report);
std::string as_json(const Report& report);

}  // namespace gpumeter::report

#include "net/negotiation.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace gpumeter::net {

std::optional<double> quality(std::string_view header, std::string_view wanted) {
  std::optional<double> best;
  for (const std::string_view choice : split(header, ',')) {
    const auto [name, parameters] = cut(choice, ";");
    if (lower_case(trim(name)) != wanted) continue;
    double q = 1;
    for (const std::string_view parameter : split(parameters, ';')) {
      const auto [key, value] = cut(parameter, "=");
      if (lower_case(trim(key)) == "q") q = parse_number<double>(trim(value)).value_or(0);
    }
    best = std::max(best.value_or(0), q);
  }
  return best;
}

bool accepts_gzip(std::string_view accept_encoding) {
  return quality(accept_encoding, "gzip").value_or(quality(accept_encoding, "*").value_or(0)) > 0;
}

}  // namespace gpumeter::net

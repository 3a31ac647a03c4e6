#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/result.hpp"

namespace gpumeter::report {

/// What a GPU-hour costs, by the GPU's model.
class Prices {
 public:
  /// Each is "PRICE" or "MODEL=PRICE".
  static Result<Prices> parse(std::span<const std::string> texts);

  bool empty() const { return rules_.empty(); }
  bool names_models() const { return !empty() && !rules_.front().words.empty(); }

  /// That of the rule with the most words, all of which are words of `model`. Fails if two such rules disagree.
  Result<std::optional<double>> of(std::string_view model) const;

  /// The MODEL of each rule that fits none of these.
  std::vector<std::string> unused(const std::set<std::string>& models) const;

 private:
  struct Rule {
    std::string model;
    std::set<std::string> words;
    double price;

    bool fits(std::string_view name) const;
  };

  std::vector<Rule> rules_;
};

}  // namespace gpumeter::report

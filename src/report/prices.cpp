#include "report/prices.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace gpumeter::report {
namespace {

constexpr double highest_price = 1e9;

/// Whole words, or A10 would price an A100, and H200 a GH200.
std::set<std::string> words_of(std::string_view model) {
  const std::string joined = lower_case(as_identifier(model));
  std::set<std::string> words;
  for (const std::string_view word : split(joined, '_')) {
    if (!word.empty()) words.emplace(word);
  }
  return words;
}

}  // namespace

bool Prices::Rule::fits(std::string_view name) const { return std::ranges::includes(words_of(name), words); }

Result<Prices> Prices::parse(std::span<const std::string> texts) {
  Prices prices;
  for (const std::string& text : texts) {
    const bool has_model = text.contains('=');
    const auto [model, amount] = has_model ? cut(text, "=") : std::pair{std::string_view(), std::string_view(text)};
    const auto price = parse_number<double>(trim(amount));
    const Rule rule{std::string(trim(model)), words_of(model), price.value_or(-1)};
    const bool in_range = rule.price >= 0 && rule.price <= highest_price;
    if (!in_range || (has_model && rule.words.empty()))
      return failure("--price: `{}` is not a price such as 2.50 or H100=3.20", text);
    if (std::ranges::contains(prices.rules_, rule.words, &Rule::words))
      return failure("--price is given twice for {}", has_model ? rule.model : "every model");
    prices.rules_.push_back(rule);
  }
  std::ranges::stable_sort(prices.rules_, std::greater(), [](const Rule& rule) { return rule.words.size(); });
  return prices;
}

Result<std::optional<double>> Prices::of(std::string_view model) const {
  const Rule* best = nullptr;
  for (const Rule& rule : rules_) {
    if (!rule.fits(model)) continue;
    if (best == nullptr) best = &rule;
    if (rule.words.size() == best->words.size() && rule.price != best->price)
      return failure("--price: both `{}` and `{}` fit {}; give a price for both words together", best->model,
                     rule.model, model);
  }
  return best != nullptr ? std::optional(best->price) : std::nullopt;
}

std::vector<std::string> Prices::unused(const std::set<std::string>& models) const {
  std::vector<std::string> names;
  for (const Rule& rule : rules_) {
    if (std::ranges::none_of(models, [&](const std::string& model) { return rule.fits(model); }))
      names.push_back(rule.model);
  }
  return names;
}

}  // namespace gpumeter::report

#include "owners/slurm/syntax.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.hpp"

namespace gpumeter::owners::slurm {
namespace {

constexpr std::size_t longest_list = 100'000;
constexpr unsigned largest_index = 1023;

/// Splits at the commas that are not inside brackets.
std::vector<std::string_view> outer_items(std::string_view text) {
  std::vector<std::string_view> items;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t i = 0; i <= text.size(); ++i) {
    const char c = i < text.size() ? text[i] : ',';
    depth += static_cast<int>(c == '[' || c == '(') - static_cast<int>(c == ']' || c == ')');
    if (c != ',' || depth > 0) continue;
    if (i > start) items.push_back(text.substr(start, i - start));
    start = i + 1;
  }
  return items;
}

/// "01-03,7" as text, with each range keeping the width of its first number.
std::vector<std::string> numbers_in(std::string_view ranges, std::size_t most) {
  std::vector<std::string> numbers;
  for (const std::string_view range : split(ranges, ',')) {
    const auto [low, high] = cut(range, "-");
    const auto first = parse_number<unsigned>(low);
    const auto last = high.empty() ? first : parse_number<unsigned>(high);
    if (!first || !last) continue;
    for (std::uint64_t number = *first; number <= *last && numbers.size() <= most; ++number) {
      numbers.push_back(fmt::format("{:0{}}", number, low.size()));
    }
  }
  return numbers;
}

std::vector<std::string> expand_name(std::string_view pattern) {
  std::vector<std::string> names{""};
  while (!pattern.empty()) {
    const auto [fixed, bracketed] = cut(pattern, "[");
    const auto [ranges, rest] = cut(bracketed, "]");
    const auto numbers = bracketed.empty() ? std::vector<std::string>{""} : numbers_in(ranges, longest_list);
    if (names.size() * numbers.size() > longest_list) return {};
    for (const std::string& start : std::exchange(names, {})) {
      for (const std::string& number : numbers) names.push_back(std::string(start).append(fixed).append(number));
    }
    pattern = rest;
  }
  return names;
}

/// A line of a Slurm configuration file, by lower-case key.
std::map<std::string, std::string> settings_in(std::string_view line) {
  std::string spaced(cut(line, "#").first);
  std::ranges::replace_if(spaced, [](char c) { return c == '\t' || c == '\r'; }, ' ');
  std::erase(spaced, '"');
  std::map<std::string, std::string> settings;
  std::string_view rest = spaced;
  while (rest.contains('=')) {
    const auto [key, after] = cut(rest, "=");
    const auto [value, remainder] = cut(trim(after), " ");
    settings[lower_case(trim(key))] = value;
    rest = remainder;
  }
  return settings;
}

}  // namespace

std::vector<std::string> expand_list(std::string_view list) {
  std::vector<std::string> names;
  for (const std::string_view pattern : outer_items(list)) {
    std::ranges::move(expand_name(pattern), std::back_inserter(names));
    if (names.size() > longest_list) return {};
  }
  return names;
}

bool list_contains(std::string_view list, std::string_view name) {
  const auto names = expand_list(list);
  return std::ranges::contains(names, name);
}

std::set<unsigned> parse_indexes(std::string_view text) {
  std::set<unsigned> indexes;
  for (const std::string& number : numbers_in(text, largest_index))
    indexes.insert(parse_number<unsigned>(number).value_or(0));
  return indexes;
}

std::set<unsigned> gpu_indexes_in(std::string_view gres) {
  std::set<unsigned> indexes;
  for (const std::string_view item : outer_items(gres)) {
    if (item.starts_with("gpu:") || item.starts_with("gpu("))
      indexes.merge(parse_indexes(cut(cut(item, "(IDX:").second, ")").first));
  }
  return indexes;
}

unsigned gpu_count_in(std::string_view gres) {
  unsigned count = 0;
  for (const std::string_view item : outer_items(gres)) {
    const auto head = cut(item, "(IDX:").first;
    if (item.starts_with("gpu:")) count += parse_number<unsigned>(head.substr(head.rfind(':') + 1)).value_or(0);
  }
  return count;
}

std::string_view value_of(std::string_view text, std::string_view key) {
  const std::string_view rest = consume(text, key) ? text : cut(text, fmt::format(" {}", key)).second;
  return rest.substr(0, rest.find_first_of(" \n"));
}

std::set<unsigned> job_gpus_on(std::string_view job, std::string_view node) {
  // Each group of nodes has "Nodes=LIST CPU_IDs=... Mem=... GRES=...". A job's name and comment are its user's own
  // text, and can hold the same words, so every group counts: forging one can only add to one's own bill.
  std::set<unsigned> indexes;
  for (std::string_view rest = cut(job, " Nodes=").second; !rest.empty();) {
    const auto [group, later] = cut(rest, " Nodes=");
    if (list_contains(cut(group, " ").first, node)) indexes.merge(gpu_indexes_in(value_of(group, "GRES=")));
    rest = later;
  }
  return indexes;
}

std::vector<std::optional<unsigned>> configured_minors(std::string_view gres_conf, std::string_view node) {
  std::vector<std::optional<unsigned>> minors;
  std::string for_all;
  std::string for_this_node;
  std::string line;
  for (const std::string_view piece : split(without_bom(gres_conf), '\n')) {
    if (line.append(trim(piece)).ends_with('\\')) {
      line.back() = ' ';
      continue;
    }
    auto settings = settings_in(std::exchange(line, {}));
    const bool own = settings.contains("nodename");
    if (own && !list_contains(settings["nodename"], node)) continue;
    if (settings.contains("autodetect")) (own ? for_this_node : for_all) = lower_case(settings["autodetect"]);
    if (lower_case(settings["name"]) != "gpu") continue;
    for (const std::string& file : expand_list(settings[settings.contains("files") ? "files" : "file"])) {
      minors.push_back(parse_number<unsigned>(std::string_view(file).substr(file.find_last_not_of("0123456789") + 1)));
    }
  }
  const std::string& detection = for_this_node.empty() ? for_all : for_this_node;
  if (!detection.empty() && detection != "off") minors.clear();
  return minors;
}

}  // namespace gpumeter::owners::slurm

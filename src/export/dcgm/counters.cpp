#include "export/dcgm/counters.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.hpp"
#include "export/dcgm/rows.hpp"

namespace gpumeter::dcgm {
namespace {

constexpr auto type_names = parts::names("gauge", "counter", "untyped", "histogram", "summary", "label");

using Names = std::map<std::string, Counter, std::less<>>;

Names known_names() {
  Names names;
  for (const Field& field : fields()) {
    for (const std::string_view pattern : split(field.names, ' ')) {
      const auto [before, after] = cut(pattern, "#");
      const std::string_view prefix = lower_case(pattern).starts_with("dcgm_") ? "" : "DCGM_FI_";
      for (unsigned item = 0; item < field.ids.count; ++item) {
        const std::string number = pattern.contains('#') ? std::to_string(item) : "";
        names[fmt::format("{}{}{}{}", prefix, before, number, after)] = {.field = &field, .item = item};
      }
    }
  }
  return names;
}

bool is_beyond_nvml(std::string_view name) {
  constexpr auto starts = parts::names("DCGM_FI_DEV_NVSWITCH_", "DCGM_FI_DEV_CPU_", "DCGM_FI_DEV_CONNECTX_",
                                       "DCGM_FI_DEV_NVLINK_PPCNT_", "DCGM_FI_DEV_NVLINK_COUNT_", "DCGM_FI_DEV_VGPU_",
                                       "DCGM_EXP_SYSTEM_HEALTH_STATUS", "DCGM_EXP_FIELD_POLICY_");
  return std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); });
}

/// A word from the file, short enough for a message.
std::string_view excerpt(std::string_view word) { return word.substr(0, 80); }

template <class Words>
std::string_view nearest(std::string_view word, const Words& known) {
  const std::string wanted = lower_case(excerpt(word));
  return *std::ranges::min_element(known, {},
                                   [&](std::string_view one) { return edit_distance(wanted, lower_case(one)); });
}

/// A title or a header: it names no field, has no type, and comes before all rows that do.
bool is_heading(const Row& row) {
  const bool typed = std::ranges::contains(type_names, lower_case(row.type));
  const std::string name = lower_case(row.name);
  return !typed && !name.starts_with("dcgm_fi_") && !name.starts_with("dcgm_exp_");
}

class Reader {
 public:
  Result<> add(const Row& row) {
    const auto known = names_.find(row.name);
    if (known == names_.end() && !has_begun_ && is_heading(row)) return {};
    has_begun_ = true;
    if (known == names_.end()) return add_unknown(row.name);

    Counter counter = known->second;
    const Source& source = counter.field->source;
    const std::string type = lower_case(row.type);
    const auto* const named = std::ranges::find(type_names, type);
    // dcgm-exporter never looks at the type of its own metrics.
    const bool is_label = type == "label" && source.write == nullptr;
    if (named == type_names.end() && source.write == nullptr) {
      if (type.empty()) return failure("{} has no type; a row is NAME, TYPE, HELP", row.name);
      return failure("unknown type `{}`; the nearest known one is `{}`", excerpt(row.type), nearest(type, type_names));
    }
    if (source.text != nullptr && !is_label) return failure("{} is text, so its type must be `label`", row.name);

    counter.name = row.name;
    counter.help = valid_utf8(row.help);
    if (named < type_names.end() - 1) counter.type = static_cast<MetricType>(named - type_names.begin());
    if (ids_.insert(counter.id()).second)
      (is_label ? counters_.labels : counters_.series).push_back(std::move(counter));
    return {};
  }

  Counters finish() {
    std::ranges::sort(counters_.series, {}, &Counter::id);
    return std::move(counters_);
  }

  bool has_begun() const { return has_begun_; }

 private:
  Result<> add_unknown(const std::string& name) {
    // Each is held against every known name.
    constexpr std::size_t most_skipped = 500;
    if (counters_.beyond_nvml.size() >= most_skipped)
      return failure("over {} rows that cannot be served", most_skipped);
    constexpr std::size_t slip = 2;
    const std::string_view near = nearest(name, std::views::keys(names_));
    if (!is_beyond_nvml(name) || edit_distance(excerpt(name), near) <= slip)
      return failure("unknown field `{}`; the nearest known one is {}", excerpt(name), near);
    counters_.beyond_nvml.emplace_back(excerpt(name));
    return {};
  }

  Names names_ = known_names();
  std::set<unsigned> ids_;
  Counters counters_;
  bool has_begun_ = false;
};

}  // namespace

Result<Counters> parse_counters(std::string_view text, std::string_view origin) {
  if (text.size() > largest_counters_file) return failure("{}: over the limit of 1024 KiB", origin);
  if (text.contains('\0'))
    return failure("{}: this is UTF-16 or a workbook, not text; save it as CSV in UTF-8", origin);
  Reader reader;
  for (const Row& row : split_rows(text)) {
    if (const auto added = reader.add(row); !added) return failure("{}:{}: {}", origin, row.line, added.error());
  }
  if (!reader.has_begun()) return failure("{}: it names no field; a row is NAME, TYPE, HELP", origin);
  return reader.finish();
}

}  // namespace gpumeter::dcgm

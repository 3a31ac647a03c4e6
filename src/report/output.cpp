#include "report/output.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"
#include "export/json_writer.hpp"
#include "export/numbers.hpp"
#include "views/table.hpp"

namespace gpumeter::report {
namespace {

using Value = std::optional<double>;

constexpr double kilowatt_hour = 3.6e6;

Value divided(Value value, double unit) { return value ? Value(*value / unit) : std::nullopt; }

struct Field {
  std::string_view name;
  std::string_view title;
  Value (*value)(const Figures& figures);
  bool is_money = false;
};

// clang-format off
constexpr auto fields = std::to_array<Field>({
  {"held_gpu_hours", "HELD", [](const Figures& f) { return divided(f.amounts.held, hour); }},
  {"busy_gpu_hours", "BUSY", [](const Figures& f) { return divided(f.amounts.busy, hour); }},
  {"unused_gpu_hours", "UNUSED", [](const Figures& f) { return divided(f.unused, hour); }},
  {"unmeasured_gpu_hours", "UNMEASURED", [](const Figures& f) { return divided(f.unmeasured, hour); }},
  {"efficiency", "EFFICIENCY", [](const Figures& f) { return f.efficiency(); }},
  {"energy_kwh", "KWH", [](const Figures& f) { return divided(f.amounts.joules, kilowatt_hour); }},
  {"cost", "COST", [](const Figures& f) { return f.cost(); }, true},
  {"waste", "WASTE", [](const Figures& f) { return f.waste(); }, true},
});
// clang-format on

std::span<const Field> fields_of(const Report& report) {
  return {fields.begin(), report.priced ? fields.end() : std::ranges::find(fields, true, &Field::is_money)};
}

std::string_view name_of(RowKind kind) {
  return std::array{"owner", "unnamed", "other", "unattributed", "idle"}.at(std::to_underlying(kind));
}

std::string rounded(double value) { return value > 0 && value < 0.005 ? "<0.01" : fmt::format("{:.2f}", value); }

std::vector<std::pair<std::string, Gap>> largest_first(const std::map<std::string, Gap>& gaps) {
  std::vector<std::pair<std::string, Gap>> list(std::from_range, gaps);
  std::ranges::stable_sort(list, std::greater(), [](const auto& entry) { return entry.second.missing; });
  return list;
}

std::string cell_text(const Field& field, Value value) {
  if (!value) return "-";
  if (field.name == "efficiency") return fmt::format("{:.0f}%", *value * 100);
  // The column is left out where no row has any.
  return field.name == "unmeasured_gpu_hours" && *value < 1e-9 ? "" : rounded(*value);
}

/// A row that is no owner's says so in its first empty column, or else after its node.
std::vector<std::string> shown_names(const RowKey& key) {
  std::vector<std::string> names = key.names;
  if (key.kind == RowKind::owner) return names;
  const auto empty = std::ranges::find(names, "");
  std::string& name = empty != names.end() ? *empty : names.back();
  name += fmt::format("{}({})", name.empty() ? "" : " ", name_of(key.kind));
  return names;
}

/// A spreadsheet would run a name that looks like a formula, and change one such as 007, 12e45 or 3-1. An apostrophe
/// stops both. Plain whole numbers, as Slurm's job ids are, come through unharmed.
std::string csv_text(const std::string& name) {
  static const RE2 changed(R"((?i)\s*[-=+@].*|[\d.]+(e[-+]?\d+|%)?|\d+([-/:]\d+){1,2}|true|false|)"
                           R"((jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)[-/ ]?\d+)");
  static const RE2 kept(R"([1-9]\d{0,10}|0|\d+(\.\d+){3})");
  if (name.empty()) return name;
  std::string text = printable(name);
  if (RE2::FullMatch(text, changed) && !RE2::FullMatch(text, kept)) text.insert(0, "'");
  RE2::GlobalReplace(&text, "\"", "\"\"");
  return fmt::format("\"{}\"", text);
}

/// The efficiency of the workloads would not go with the time of all rows.
Figures grand_total(const Bill& bill) {
  Figures total = bill.total();
  total.amounts.measured_held = 0;
  return total;
}

}  // namespace

std::vector<std::string> warnings_about(const Bill& bill, Period period) {
  constexpr std::size_t most_nodes = 5;
  std::vector<std::string> lines;
  if (!bill.gaps.empty()) {
    const double share = bill.missing() / (static_cast<double>(bill.gpus) * period.length());
    lines.push_back(fmt::format("the data has gaps on {}: {} GPU-hours ({}%) are in no row",
                                counted(bill.gaps.size(), "node"), rounded(bill.missing() / hour),
                                share > 0.9999 ? ">99.99" : rounded(share * 100)));
    auto gaps = largest_first(bill.gaps);
    gaps.resize(std::min(gaps.size(), most_nodes));
    for (const auto& [node, gap] : gaps) {
      lines.push_back(fmt::format("{} lacks {} GPU-hours; its longest gap is from {} to {}",
                                  node.empty() ? "a node" : node, rounded(gap.missing / hour),
                                  time_text(gap.longest.from), time_text(gap.longest.to)));
    }
  }
  if (bill.estimated > 0) {
    lines.push_back(fmt::format("{} GPU-hours are estimated, since an end of the period falls in a gap of the data",
                                rounded(bill.estimated / hour)));
  }
  const Amounts all = bill.total().amounts;
  if (all.joules && all.held - all.metered_held > longest_scrape_interval) {
    lines.push_back(fmt::format("the energy leaves out {} GPU-hours on GPUs that do not measure it",
                                rounded((all.held - all.metered_held) / hour)));
  }
  return lines;
}

std::string as_table(const Report& report, views::Terminal terminal) {
  const Bill& bill = report.bill;
  std::vector<std::string> titles;
  for (const std::string_view column : report.grouping.columns()) titles.push_back(upper_case(column));
  std::vector<views::Column> columns;
  columns.reserve(titles.size() + fields.size());
  for (const std::string& title : titles) columns.push_back({title});
  for (const Field& field : fields_of(report)) columns.push_back({field.title, true});

  // A figure that is cut short would be another figure, so lines are left to wrap.
  terminal.width = 0;
  views::Table table(columns, terminal);
  const auto add_row = [&](std::vector<std::string> names, const Figures& figures, views::Tone tone) {
    std::vector<views::Cell> cells;
    cells.reserve(columns.size());
    names.resize(titles.size());
    for (std::string& name : names) cells.push_back({std::move(name), tone});
    for (const Field& field : fields_of(report)) cells.push_back({cell_text(field, field.value(figures)), tone});
    table.add_row(std::move(cells));
  };
  for (const auto& [key, figures] : bill.worst_first())
    add_row(shown_names(key), figures, key.kind == RowKind::owner ? views::Tone::plain : views::Tone::faint);
  add_row({"All workloads"}, bill.total(RowKind::unnamed), views::Tone::strong);
  add_row({"Total"}, grand_total(bill), views::Tone::strong);

  const std::string repeats =
      bill.repeated_gpus > 0 ? fmt::format(" ({} scraped more than once, and counted once)", bill.repeated_gpus) : "";
  return fmt::format("GPU-hours of {}{} from {} to {}\n\n{}", counted(bill.gpus, "GPU"), repeats,
                     time_text(report.period.from), time_text(report.period.to), table.text());
}

std::string as_csv(const Report& report) {
  std::string text = "kind";
  for (const std::string_view column : report.grouping.columns()) text.append(",").append(column);
  for (const Field& field : fields_of(report)) text.append(",").append(field.name);
  text += "\r\n";
  for (const auto& [key, figures] : report.bill.worst_first()) {
    text += name_of(key.kind);
    for (const std::string& name : key.names) text.append(",").append(csv_text(name));
    for (const Field& field : fields_of(report)) {
      text += ',';
      if (const Value value = field.value(figures)) append_number(text, *value);
    }
    text += "\r\n";
  }
  return text;
}

std::string as_json(const Report& report) {
  const Bill& bill = report.bill;
  std::string text;
  JsonWriter json(text);
  const auto write_figures = [&](const Figures& figures) {
    for (const Field& field : fields_of(report)) json[field.name].number(field.value(figures));
  };
  json.object([&] {
    json["since"].text(time_text(report.period.from));
    json["until"].text(time_text(report.period.to));
    json["gpus"].number(static_cast<double>(bill.gpus));
    json["repeated_gpus"].number(static_cast<double>(bill.repeated_gpus));
    json["rows"].array(bill.worst_first(), [&](const auto& row) {
      json.object([&] {
        json["kind"].text(name_of(row.first.kind));
        for (std::size_t i = 0; i < row.first.names.size(); ++i)
          json[report.grouping.columns()[i]].text_or_null(row.first.names[i]);
        write_figures(row.second);
      });
    });
    json["workloads"].object([&] { write_figures(bill.total(RowKind::unnamed)); });
    json["total"].object([&] { write_figures(grand_total(bill)); });
    json["missing_gpu_hours"].number(bill.missing() / hour);
    json["estimated_gpu_hours"].number(bill.estimated / hour);
    json["gaps"].array(largest_first(bill.gaps), [&](const auto& entry) {
      const Gap& gap = entry.second;
      json.object([&] {
        json["node"].text_or_null(entry.first);
        json["gpus"].number(static_cast<double>(gap.gpus));
        json["missing_gpu_hours"].number(gap.missing / hour);
        json["longest_since"].text(time_text(gap.longest.from));
        json["longest_until"].text(time_text(gap.longest.to));
      });
    });
    json["warnings"].array(report.warnings, [&](const std::string& warning) { json.text(warning); });
  });
  return text + "\n";
}

}  // namespace gpumeter::report

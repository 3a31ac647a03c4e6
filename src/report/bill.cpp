#include "report/bill.hpp"

#include <algorithm>

namespace gpumeter::report {
namespace {

/// A scrape shows the agent's last round, which by default is up to 5 s old. Less than this may be only that.
constexpr Seconds least_gap = 15;

/// What its user would call the whole of which this is a part.
std::string workload_of(const Owner& owner) {
  const auto& [name, details] = owner;
  if (!details.controller_name.empty()) return details.controller_kind + "/" + details.controller_name;
  if (name.kind == OwnerKind::pod) return "Pod/" + name.pod;
  return fmt::format("{}/{}", name_of(name.kind),
                     name.kind == OwnerKind::user ? name.user : name.container + name.slurm_job + name.unit);
}

std::string name_in(std::string_view column, const Owner& owner) {
  if (column == "namespace") return owner.name.pod_namespace;
  if (column == "pod") return owner.name.pod;
  if (column == "user") return owner.name.user;
  if (column == "account") return owner.details.account;
  if (column == "slurm_job") return owner.name.slurm_job;
  return workload_of(owner);
}

RowKey key_of(const Charge& charge, const Grouping& grouping) {
  const OwnerKind kind = charge.owner.name.kind;
  RowKey key{kind == OwnerKind::idle           ? RowKind::idle
             : kind == OwnerKind::unattributed ? RowKind::unattributed
             : kind == OwnerKind::other        ? RowKind::other
                                               : RowKind::owner,
             {}};
  bool asked = false;
  bool named = false;
  for (const std::string_view column : grouping.columns()) {
    if (column == "node") {
      key.names.push_back(charge.node);
      continue;
    }
    key.names.push_back(key.kind == RowKind::owner ? name_in(column, charge.owner) : "");
    asked = true;
    named = named || !key.names.back().empty();
  }
  if (key.kind == RowKind::owner && !named && (asked || charge.node.empty())) key.kind = RowKind::unnamed;
  return key;
}

Figures figures_of(const Charge& charge, bool is_workload, std::optional<double> price) {
  Figures figures{charge.amounts};
  Amounts& amounts = figures.amounts;
  // Nobody wastes a free GPU, and `other` has a busy time even where its members have none.
  if (!is_workload) amounts.measured_held = amounts.measured_busy = 0;
  if (is_workload) figures.unmeasured = amounts.held - amounts.measured_held;
  // On a shared GPU one holder can be busy for more than its part. That makes up for no other's waste.
  if (amounts.measured_held > 0) figures.unused = std::max(amounts.measured_held - amounts.measured_busy, 0.0);
  figures.unpriced = !price;
  figures.priced_held = amounts.held / hour * price.value_or(0);
  figures.priced_unused = figures.unused.value_or(0) / hour * price.value_or(0);
  return figures;
}

}  // namespace

Grouping::Grouping(std::span<const std::string> by) {
  const auto add = [&](std::string_view name) {
    if (!std::ranges::contains(columns_, name)) columns_.push_back(*std::ranges::find(grouping_names, name));
  };
  for (const std::string& name : by) {
    // These names mean something only within a namespace.
    if (name == "pod" || name == "workload") add("namespace");
    add(name);
  }
}

bool Grouping::needs_details() const {
  return std::ranges::any_of(columns_, [](std::string_view name) { return name == "workload" || name == "account"; });
}

void Figures::add(const Figures& more) {
  amounts.add(more.amounts);
  unmeasured += more.unmeasured;
  add_if_known(unused, more.unused);
  unpriced = unpriced || more.unpriced;
  priced_held += more.priced_held;
  priced_unused += more.priced_unused;
}

std::optional<double> Figures::efficiency() const {
  return amounts.measured_held > 0 ? std::optional(amounts.measured_busy / amounts.measured_held) : std::nullopt;
}

std::optional<double> Figures::cost() const { return unpriced ? std::nullopt : std::optional(priced_held); }
std::optional<double> Figures::waste() const {
  return unpriced || !unused ? std::nullopt : std::optional(priced_unused);
}

void Bill::add(const Usage& usage, const Grouping& grouping, std::optional<double> price) {
  ++gpus;
  repeated_gpus += usage.repeated ? 1 : 0;
  estimated += usage.estimated;
  for (const Charge& charge : usage.charges) {
    const RowKey key = key_of(charge, grouping);
    rows[key].add(figures_of(charge, key.kind <= RowKind::unnamed, price));
  }
  if (usage.missing < least_gap) return;
  Gap& gap = gaps[usage.node];
  ++gap.gpus;
  gap.missing += usage.missing;
  if (usage.longest_gap.length() > gap.longest.length()) gap.longest = usage.longest_gap;
}

std::vector<std::pair<RowKey, Figures>> Bill::worst_first() const {
  std::vector<std::pair<RowKey, Figures>> list(std::from_range, rows);
  const bool priced = !total(RowKind::unnamed).unpriced;
  std::ranges::stable_sort(list, {}, [&](const auto& row) {
    const auto& [key, figures] = row;
    return std::tuple(key.kind, priced ? -figures.priced_unused : 0, -figures.unused.value_or(-1),
                      -figures.amounts.held);
  });
  return list;
}

Figures Bill::total(RowKind last) const {
  Figures sum;
  for (const auto& [key, figures] : rows) {
    if (key.kind <= last) sum.add(figures);
  }
  return sum;
}

Seconds Bill::missing() const {
  Seconds sum = 0;
  for (const auto& [node, gap] : gaps) sum += gap.missing;
  return sum;
}

}  // namespace gpumeter::report

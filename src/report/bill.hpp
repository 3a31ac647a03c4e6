#pragma once

// The usage of many GPUs, added up by owner.

#include <array>
#include <span>

#include "report/usage.hpp"

namespace gpumeter::report {

constexpr auto grouping_names =
    std::to_array<std::string_view>({"namespace", "pod", "workload", "user", "account", "slurm_job", "node"});

/// The columns that tell rows apart, for a list of `grouping_names`.
class Grouping {
 public:
  explicit Grouping(std::span<const std::string> by);

  const std::vector<std::string_view>& columns() const { return columns_; }
  bool needs_details() const;

 private:
  std::vector<std::string_view> columns_;
};

/// In the order in which they are shown. `unnamed` is for workloads that have none of the names asked for.
enum class RowKind : std::uint8_t { owner, unnamed, other, unattributed, idle };

struct RowKey {
  RowKind kind;
  std::vector<std::string> names;  ///< one for each column; empty where there is none

  auto operator<=>(const RowKey&) const = default;
};

struct Figures {
  Amounts amounts{};
  Seconds unmeasured = 0;  ///< held by workloads whose use is not known
  std::optional<Seconds> unused{};
  bool unpriced = false;  ///< some of the time has no price
  double priced_held = 0;
  double priced_unused = 0;

  void add(const Figures& more);

  std::optional<double> efficiency() const;
  std::optional<double> cost() const;
  std::optional<double> waste() const;
};

/// One node's time that is in no row.
struct Gap {
  std::size_t gpus = 0;
  Seconds missing = 0;
  Period longest{};
};

struct Bill {
  std::map<RowKey, Figures> rows{};
  std::map<std::string, Gap> gaps{};  ///< by node
  std::size_t gpus = 0;
  std::size_t repeated_gpus = 0;
  Seconds estimated = 0;

  /// Adds one GPU, at `price` an hour.
  void add(const Usage& usage, const Grouping& grouping, std::optional<double> price);

  /// Owners by waste, or by unused time where some have no price; then the other kinds.
  std::vector<std::pair<RowKey, Figures>> worst_first() const;

  /// Of the rows up to and including that kind.
  Figures total(RowKind last = RowKind::idle) const;

  Seconds missing() const;
};

constexpr Seconds hour = 3600;

}  // namespace gpumeter::report

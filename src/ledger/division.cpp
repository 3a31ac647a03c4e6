#include "ledger/division.hpp"

#include <algorithm>
#include <map>

namespace gpumeter {
namespace {

using Role = Process::Role;

/// The driver gives shares in whole percent, so each can fall short by this much.
constexpr double share_resolution = 0.01;

/// Less load than this is noise, and no reason to doubt that a workload is idle.
constexpr double least_real_load = 0.05;

struct ByName {
  bool operator()(const Owner* a, const Owner* b) const { return a != b && a->name < b->name; }
};

/// An owner in one partition, with its fractions of that partition's amounts.
struct Party {
  OwnerPtr owner;
  bool allocated = false;
  bool live = false;   ///< it has a process there now, other than an MPS server
  bool works = false;  ///< it had one during the interval that was neither an MPS nor a display server
  bool displays = false;
  bool mps_client = false;
  bool active = false;
  bool measured = true;
  bool doubted = false;  ///< load that has no owner could be its own
  std::optional<double> memory = 0;
  double share = 0;

  double of_held = 0;
  double of_busy = 0;
};

/// A whole GPU, a MIG slice, or the uncarved rest of a sliced GPU.
class Partition {
 public:
  struct Facts {
    std::optional<unsigned> gpu_instance;
    double weight = 1;
    bool processes_known = false;
    bool shares_known = false;
    bool busy_known = false;
    std::optional<double> utilization{};
    Seconds busy = 0;  ///< in seconds of the whole GPU
  };

  explicit Partition(Facts given) : facts(given) {}

  void add(const Allocation& allocation) { party(allocation.owner).allocated = true; }

  void add(const Process& process) {
    const ProcessSample& use = process.use;
    const Shares shares = use.shares.value_or(Shares{});
    if (process.role == Role::mps_server) {
      has_mps_ = true;
      mps_share_ += shares.sm;
      return;
    }
    Party& owner = party(process.owner);
    const bool active = shares.sm + shares.memory_bandwidth + shares.encoder + shares.decoder > 0;
    if (use.lists != 0) {
      owner.live = true;
      owner.memory = owner.memory && use.memory ? std::optional(*owner.memory + *use.memory) : std::nullopt;
    }
    (process.role == Role::display_server ? owner.displays : owner.works) = true;
    owner.mps_client = owner.mps_client || (use.lists & ProcessSample::mps) != 0;
    owner.active = owner.active || active;
    owner.measured = owner.measured && (use.shares || !process.resolved());
    owner.share += shares.sm;
    has_mps_ = has_mps_ || owner.mps_client;
  }

  /// A process that was there at the start of the interval. Call it after adding those that are there now.
  void recall(const Process& process) {
    if (process.use.lists == 0 || process.role == Role::mps_server) return;
    const auto found = index_.find(process.owner.get());
    someone_left_ = someone_left_ || found == index_.end() || !parties_[found->second].live;
  }

  void settle() {
    hand_out_held();
    hand_out_busy();
    cast_doubt();
  }

  /// Whether the busy time could be told apart, so that energy can follow it.
  bool told_apart() const {
    return facts.busy_known && facts.processes_known && std::ranges::all_of(parties_, &Party::measured);
  }

  const std::vector<Party>& parties() const { return parties_; }

  Facts facts;

 private:
  Party& party(const OwnerPtr& owner) {
    const auto [place, is_new] = index_.try_emplace(owner.get(), parties_.size());
    if (is_new) parties_.push_back({owner});
    return parties_[place->second];
  }

  Party* sole(bool Party::* quality) {
    return std::ranges::count(parties_, true, quality) == 1 ? &*std::ranges::find(parties_, true, quality) : nullptr;
  }

  void hand_out_held() {
    for (const auto holds : {&Party::allocated, &Party::works, &Party::displays}) {
      const auto holders = std::ranges::count(parties_, true, holds);
      if (holders == 0) continue;
      for (Party& one : parties_) one.of_held = one.*holds ? 1.0 / static_cast<double>(holders) : 0;
      return;
    }
    party(nameless(facts.processes_known ? OwnerKind::idle : OwnerKind::unattributed)).of_held = 1;
  }

  void hand_out_busy() {
    if (!facts.busy_known || !facts.processes_known) {
      for (Party& one : parties_) one.measured = false;
      if (facts.busy_known) party(nameless(OwnerKind::unattributed)).of_busy = 1;
      return;
    }
    const bool clients_have_shares =
        std::ranges::any_of(parties_, [](const Party& one) { return one.mps_client && one.share > 0; });
    const bool hidden_by_mps = has_mps_ && !clients_have_shares;
    const bool blind = !facts.shares_known || hidden_by_mps || !std::ranges::all_of(parties_, &Party::measured);
    if (Party* only = blind && !someone_left_ ? sole(&Party::live) : nullptr; only != nullptr && others_unused(*only)) {
      only->measured = true;
      only->of_busy = 1;
      only->active = only->active || facts.busy > 0 || facts.utilization.value_or(0) > 0;
      return;
    }
    if (hidden_by_mps) pass_on_mps_share();
    for (Party& one : parties_) {
      if (!facts.shares_known && one.live) one.measured = false;
      if (!one.measured) one.share = 0;
    }
    follow_shares();
  }

  bool others_unused(const Party& only) const {
    return std::ranges::none_of(parties_, [&](const Party& one) { return &one != &only && one.share > 0; });
  }

  /// The driver shows the clients' load on the server's pid.
  void pass_on_mps_share() {
    if (Party* client = someone_left_ ? nullptr : sole(&Party::mps_client)) {
      client->share += std::exchange(mps_share_, 0);
      client->active = client->active || client->share > 0;
      return;
    }
    for (Party& one : parties_) one.measured = one.measured && !one.mps_client;
  }

  /// Shares that add up to more than the GPU's load are scaled down. What they leave of it belongs to no one.
  void follow_shares() {
    double claimed = 0;
    double tolerance = 0;
    for (const Party& one : parties_) {
      claimed += one.share;
      tolerance += one.share > 0 ? share_resolution : 0;
    }
    const double load = std::max(facts.utilization.value_or(0), claimed + mps_share_);
    const double whole = load - claimed > tolerance ? load : claimed;
    for (Party& one : parties_) one.of_busy = claimed > 0 ? one.share / whole : 0;
    const double rest = claimed > 0 ? 1 - (claimed / whole) : 1;
    if (rest > 0 && (facts.busy > 0 || whole > 0)) party(nameless(OwnerKind::unattributed)).of_busy += rest;
  }

  /// A holder whose processes cannot be seen or resolved must not be called idle while its GPU works.
  void cast_doubt() {
    const auto found = index_.find(nameless(OwnerKind::unattributed).get());
    if (found == index_.end() || facts.utilization.value_or(1) < least_real_load) return;
    const Party& nobody = parties_[found->second];
    const bool strangers_work = nobody.works && (nobody.of_busy > 0 || !facts.busy_known);
    const bool unexplained = !nobody.works && nobody.of_busy == 1 &&
                             std::ranges::none_of(parties_, facts.shares_known ? &Party::mps_client : &Party::live);
    for (Party& one : parties_) one.doubted = !one.active && (unexplained || (strangers_work && !one.live));
  }

  std::vector<Party> parties_;
  std::map<const Owner*, std::size_t, ByName> index_;
  bool someone_left_ = false;  // so whoever is alone now was not alone throughout
  bool has_mps_ = false;
  double mps_share_ = 0;
};

std::vector<Partition> partitions_of(const GpuSample& sample, const Increases& increases, Seconds watched) {
  const Readings& readings = sample.readings;
  std::vector<Partition> partitions;
  if (!sample.sliced()) {
    const Value mean = readings.get(Reading::mean_utilization);
    partitions.emplace_back(Partition::Facts{.gpu_instance = std::nullopt,
                                             .processes_known = readings.get(Reading::process_count).has_value(),
                                             .shares_known = readings.get(Reading::process_shares).has_value(),
                                             .busy_known = readings.get(Reading::busy).has_value(),
                                             .utilization = if_known(mean ? mean : readings.get(Reading::utilization)),
                                             .busy = increases.busy.within(watched)});
    return partitions;
  }

  double rest = 1;
  bool all_sized = sample.all_slices_known;
  for (const Slice& slice : sample.slices) {
    const auto busy = increases.slice_busy.find(slice.gpu_instance);
    const double weight = std::min(slice.weight.value_or(0), rest);
    rest -= weight;
    all_sized = all_sized && slice.weight;
    partitions.emplace_back(Partition::Facts{
        .gpu_instance = slice.gpu_instance,
        .weight = weight,
        .processes_known = slice.readings.get(Reading::process_count).has_value(),
        .busy_known = slice.weight && slice.readings.get(Reading::busy),
        .utilization = if_known(slice.readings.get(Reading::graphics_activity)),
        .busy = busy == increases.slice_busy.end() ? 0 : busy->second.within(watched) * slice.weight.value_or(0)});
  }
  // A slice that is unreadable or of unknown size is somewhere in the rest, which then cannot be called idle.
  constexpr double nothing_left = 1e-9;
  if (rest > nothing_left) {
    partitions.emplace_back(
        Partition::Facts{std::nullopt, rest, all_sized, false, readings.get(Reading::busy).has_value(), 0});
  }
  return partitions;
}

void populate(Partition& partition, const Observation& observation) {
  const auto instance = partition.facts.gpu_instance;
  for (const Process& process : observation.processes) {
    if (process.use.gpu_instance == instance) partition.add(process);
  }
  for (const Process& process : observation.processes_before) {
    if (process.use.gpu_instance == instance) partition.recall(process);
  }
  // Whoever was given the whole GPU holds each part of it that was not given to someone else.
  const auto& allocations = observation.allocations;
  const bool has_own = std::ranges::contains(allocations, instance, &Allocation::gpu_instance);
  for (const Allocation& allocation : allocations) {
    if (allocation.gpu_instance == (has_own ? instance : std::nullopt)) partition.add(allocation);
  }
  partition.settle();
}

Portion portion_of(const Party& party, const Partition& partition, const Observation& observation) {
  const Partition::Facts& facts = partition.facts;
  Portion portion{.owner = party.owner, .gpu_instance = facts.gpu_instance, .active = party.active || party.doubted};
  const OwnerKind kind = party.owner->name.kind;
  portion.measured =
      kind == OwnerKind::unattributed ? facts.busy_known : party.measured && (party.live || !party.doubted);
  if (kind == OwnerKind::idle) return portion;
  if (facts.processes_known && (party.live || kind != OwnerKind::unattributed)) portion.now.memory = party.memory;
  if (portion.measured && facts.utilization) portion.now.utilization = party.of_busy * *facts.utilization;
  if (kind == OwnerKind::unattributed) return portion;
  // With no process, it is idle even where nothing can be measured.
  portion.may_idle =
      !party.doubted && ((party.measured && facts.utilization) || (facts.processes_known && !party.live));
  const bool sure = observation.scheduled && !std::ranges::binary_search(observation.unsure, party.owner->name);
  if (sure || party.allocated) portion.now.allocated = party.allocated;
  return portion;
}

}  // namespace

std::vector<Portion> divide(const Observation& observation, Seconds watched, const Increases& increases) {
  std::vector<Partition> partitions = partitions_of(observation.sample, increases, watched);
  double busy = 0;
  bool all_measured = true;
  for (Partition& partition : partitions) {
    populate(partition, observation);
    busy += partition.facts.busy;
    all_measured = all_measured && partition.facts.busy_known;
  }

  const double joules = increases.joules.within(watched);
  const bool by_busy = all_measured && busy > 0;
  std::vector<Portion> portions;
  for (const Partition& partition : partitions) {
    const Partition::Facts& facts = partition.facts;
    const double own_joules = joules * (by_busy ? facts.busy / busy : facts.weight);
    for (const Party& party : partition.parties()) {
      Portion& portion = portions.emplace_back(portion_of(party, partition, observation));
      portion.held = watched * facts.weight * party.of_held;
      portion.busy = facts.busy * party.of_busy;
      portion.joules = own_joules * (facts.busy > 0 && partition.told_apart() ? party.of_busy : party.of_held);
    }
  }

  const Seconds unwatched_busy = std::max(increases.busy.amount - busy, 0.0);
  const double unwatched_joules = increases.joules.amount - joules;
  if (unwatched_busy > 0 || unwatched_joules > 0) {
    portions.push_back(
        {.owner = nameless(OwnerKind::unattributed), .busy = unwatched_busy, .joules = unwatched_joules});
  }
  return portions;
}

}  // namespace gpumeter

#include "owners/owners.hpp"

#include <fmt/format.h>

#include <set>

#include "base/log.hpp"
#include "owners/job_files.hpp"
#include "owners/process_table.hpp"

namespace gpumeter::owners {
namespace {

/// Without news, sources are still asked this often, so that what was missing is tried again.
constexpr Seconds review_period = 10;
constexpr Seconds review_period_while_waiting = 0.25;
constexpr Seconds tidy_period = 2;

using Placement = std::map<std::pair<std::string, unsigned>, std::vector<Allocation>>;

/// A GPU without a UUID is known by its index.
Placement::key_type key_of(const Identity& gpu) { return {gpu.uuid, gpu.uuid.empty() ? gpu.index : 0}; }

void report_unmapped(const std::set<std::string>& ids) {
  constexpr std::ptrdiff_t most_named = 5;
  if (ids.empty()) return log::recovered("allocations", "every allocation has its GPU");
  const auto end = std::next(ids.begin(), std::min(std::ssize(ids), most_named));
  log::warn("allocations", fmt::format("these match no GPU or slice here: {}", fmt::join(ids.begin(), end, ", ")));
}

}  // namespace

struct Owners::State {
  State(Config config, Seconds given_shelf_life)
      : context(std::make_shared<Context>(std::move(config))), shelf_life(given_shelf_life) {
    if (!context->config.needs.job_folder.path.empty())
      job_files.emplace(context, [shared = context] { return poll_job_files(*shared); });
  }

  /// Only the ledger has a use for Slurm's names.
  std::unique_ptr<slurm::Slurm> slurm_if_needed() {
    return context->config.needs.ledger ? std::make_unique<slurm::Slurm>(context, users) : nullptr;
  }

  ContextPtr context;
  Seconds shelf_life;
  Users users{context};
  kubernetes::Kubernetes kubernetes{context};
  std::unique_ptr<slurm::Slurm> slurm = slurm_if_needed();
  std::optional<Poller<JobFiles>> job_files;
  Claims claims{context, users, kubernetes, slurm.get()};
  ProcessTable table{context, claims, users};

  std::vector<Grant> grants;
  Placement placement;
  std::vector<OwnerName> unsure;
  bool has_scheduler = false;
  unsigned unmapped = 0;
  bool settling = true;

  std::uint64_t reviewed_version = 0;
  Seconds reviewed_at = 0;
  Seconds tidied_at = 0;

  void ask_sources(News& news, Seconds now) {
    news.changed = claims.review(now, news.settled);
    news.changed = table.refresh_user_names(now) || news.changed;
    grants.clear();
    const bool kubelet = kubernetes.add_grants(grants, now);
    const bool scheduled = (slurm && slurm->add_grants(grants, now)) || kubelet;
    news.changed = std::exchange(has_scheduler, scheduled) != scheduled || news.changed;
  }

  /// GPUs come and go and are re-sliced without any source knowing, so this is done for every Snapshot.
  bool place(std::span<const InventoryEntry> inventory) {
    Placement next;
    std::set<std::string> strays;
    std::set<OwnerName> unplaced;
    for (const Grant& grant : inventory.empty() ? std::span<Grant>() : grants) {
      if (const auto found = locate(grant.device, inventory)) {
        next[key_of(inventory[found->gpu].identity)].push_back({grant.owner, found->gpu_instance, grant.terms});
      } else {
        if (grant.device != DeviceId{}) strays.insert(grant.device.text());
        unplaced.insert(grant.owner->name);
      }
    }
    if (std::exchange(unmapped, static_cast<unsigned>(strays.size())) > 0 || !strays.empty()) report_unmapped(strays);
    placement.swap(next);
    const auto was_unsure = std::exchange(unsure, {unplaced.begin(), unplaced.end()});
    return placement != next || unsure != was_unsure;
  }

  void tidy(Seconds now) {
    tidied_at = now;
    table.forget_older_than(now - shelf_life);
    users.tidy(now);
    claims.tidy(now);
    kubernetes.tidy(now);
    if (slurm) slurm->tidy(now);
  }
};

Owners::Owners(Config config, Seconds shelf_life) : state_(std::make_unique<State>(std::move(config), shelf_life)) {}
Owners::~Owners() = default;

int Owners::news_fd() const { return state_->context->news_fd(); }

void Owners::read_processes(const GpuSample& sample, Seconds now, bool looks) {
  state_->table.update(sample, now, looks);
}
std::vector<Process> Owners::processes(const GpuSample& sample) const { return state_->table.describe(sample); }

Owners::News Owners::review(std::span<const InventoryEntry> inventory, Seconds now) {
  State& state = *state_;
  News news;
  if (now - state.tidied_at >= tidy_period) state.tidy(now);
  state.context->clear_news();
  const bool was_asking = state.context->has_open_questions();
  const std::uint64_t version = state.context->version();
  const bool waiting = state.claims.any_pending() || (state.slurm && state.slurm->awaits_a_job());
  if (std::exchange(state.reviewed_version, version) != version ||
      now - state.reviewed_at >= (waiting ? review_period_while_waiting : review_period)) {
    state.reviewed_at = now;
    state.ask_sources(news, now);
  }
  // A pod that no source knows stays pending for seconds, which matters only to a view of workloads.
  state.settling = was_asking || state.context->has_open_questions() || state.context->version() != version ||
                   (state.context->config.needs.ledger && state.claims.any_pending());
  news.changed = state.place(inventory) || news.changed;
  return news;
}

std::span<const Allocation> Owners::allocations(const Identity& gpu) const {
  if (state_->placement.empty()) return {};
  const auto found = state_->placement.find(key_of(gpu));
  return found == state_->placement.end() ? std::span<const Allocation>() : found->second;
}

bool Owners::has_scheduler() const { return state_->has_scheduler; }
std::span<const OwnerName> Owners::unsure() const { return state_->unsure; }
Attribution Owners::attribution() const {
  return {state_->context->sources(), state_->unmapped, state_->job_files ? state_->job_files->latest() : nullptr,
          state_->settling};
}

}  // namespace gpumeter::owners

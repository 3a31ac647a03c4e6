#include "owners/slurm/slurm.hpp"

#include "owners/slurm/controller.hpp"

namespace gpumeter::owners::slurm {
namespace {

constexpr Seconds pause_without_slurm = 10;
constexpr Seconds controller_period = 30;

/// A controller that has failed is left alone for this long, so that it cannot hold up each job in turn.
constexpr Seconds rest_after_failure = 15;

struct TreeScanner {
  ContextPtr context;
  bool was_found = false;

  /// Under cgroup v1, Slurm's folders can go with its last job.
  Poller<Tree>::Outcome operator()() {
    auto tree = scan_tree(context->config, was_found);
    was_found = tree.has_value();
    return {std::move(tree), was_found ? context->config.poll_period : pause_without_slurm};
  }
};

class JobFinder {
 public:
  explicit JobFinder(ContextPtr context) : context_(std::move(context)), procfs_(context_->config.paths.procfs) {}

  Result<std::optional<Job>> operator()(const std::string& key, const Slurm::Hint& hint) {
    // A job's first process can be on a GPU before the next scan.
    const bool scanned = hint.tree && hint.tree->jobs.contains(key);
    const Tree fresh = scanned ? Tree{} : scan_tree(context_->config, true).value_or(Tree{});
    const Tree& tree = scanned ? *hint.tree : fresh;
    const auto folder = tree.jobs.find(key);
    Job job = inspect_job(procfs_, key, folder == tree.jobs.end() ? JobFolder{} : folder->second, hint.known_task);
    if (auto official = ask_controller(key, tree.node)) job = combine(std::move(*official), job);
    // A job that has only just started has no task to read yet.
    const bool unreadable = job.uid && !job.described;
    context_->report(
        "slurm", unreadable ? failure("a job's GPUs and account cannot be read without scontrol or root") : Result<>());
    return job;
  }

 private:
  std::optional<Job> ask_controller(const std::string& key, const std::string& node) {
    const auto controller = Controller::find(context_->config.slurm_commands);
    if (!controller || steady_now() < rest_until_) return std::nullopt;
    auto job = controller->job(key, node);
    context_->report("slurm_controller", outcome_of(job));
    if (job) return std::move(*job);
    rest_until_ = steady_now() + rest_after_failure;
    return std::nullopt;
  }

  /// A job that sets CUDA_VISIBLE_DEVICES itself has no more GPUs for that. Only slices need their UUIDs.
  static Job combine(Job official, const Job& local) {
    for (const DeviceId& device : local.gpu_uuids) {
      const bool slice = device.uuid.starts_with("MIG-") || device.gpu_instance;
      if (slice && !official.gpu_indexes.empty()) official.gpu_uuids.insert(device);
    }
    return official;
  }

  ContextPtr context_;
  Procfs procfs_;
  Seconds rest_until_ = 0;
};

/// A job that salloc has made and that runs no step has no cgroup. The cheap question, how many of this node's GPUs are
/// taken, tells whether the costly one, which jobs are running, is needed.
Result<std::set<std::string>> jobs_without_cgroups(const Controller& controller, Slurm::Seen& seen) {
  const auto node = [&] {
    const std::scoped_lock lock(seen.mutex);
    return seen.node;
  }();
  const auto taken = controller.gpus_in_use(node);
  if (!taken) return std::unexpected(taken.error());
  {
    const std::scoped_lock lock(seen.mutex);
    if (*taken <= seen.gpus.size()) return {};
  }
  auto running = controller.running_jobs(node);
  const std::scoped_lock lock(seen.mutex);
  if (running) std::erase_if(*running, [&](const std::string& id) { return seen.ids.contains(id); });
  return running;
}

void add_devices(std::vector<Grant>& grants, const OwnerPtr& owner, const Job& job, const Tree& tree) {
  if (!job.described) grants.push_back({owner, {}});
  for (const DeviceId& device : job.gpu_uuids) grants.push_back({owner, device});
  if (!job.gpu_uuids.empty()) return;
  for (const unsigned index : job.gpu_indexes) {
    DeviceId device{.bus_order = index};
    if (!tree.minors.empty()) {
      const auto minor = index < tree.minors.size() ? tree.minors[index] : std::nullopt;
      device = minor ? DeviceId{.minor = minor} : DeviceId{.unknown = device.text()};
    }
    grants.push_back({owner, std::move(device)});
  }
}

}  // namespace

Slurm::Slurm(const ContextPtr& context, Users& users)
    : context_(context),
      users_(users),
      tree_(context, TreeScanner{context}),
      jobs_(context, "slurm", JobFinder(context)) {}

OwnerPtr Slurm::owner_of(const Job& job, Seconds now) {
  // The host's own name for the uid comes first, so that a job keeps one name whether or not the controller answers.
  const auto user = job.uid ? users_.name(*job.uid, now) : std::nullopt;
  if (job.id.empty() || !user) return nullptr;
  const bool only_a_number = *user == std::to_string(*job.uid) && !job.user.empty();
  return make_owner({.kind = OwnerKind::slurm_job, .slurm_job = job.id, .user = only_a_number ? job.user : *user},
                    {.account = job.account});
}

OwnerPtr Slurm::owner(const std::string& key, std::uint32_t known_task, Seconds now) {
  const auto job = jobs_.ask(key, now, {tree_.latest(), known_task}).value;
  return job ? owner_of(*job, now) : nullptr;
}

bool Slurm::add_grants(std::vector<Grant>& grants, Seconds now) {
  const auto tree = tree_.latest();
  if (!tree) return false;
  std::set<std::string> ids;
  std::set<unsigned> gpus;
  awaits_a_job_ = false;
  const auto add = [&](const std::string& key) {
    auto job = jobs_.ask(key, now, {tree}).value;
    const OwnerPtr owner = job ? owner_of(*job, now) : nullptr;
    if (owner) add_devices(grants, owner, *job, *tree);
    awaits_a_job_ = awaits_a_job_ || !owner;
    return job;
  };
  for (const auto& [key, folder] : tree->jobs) {
    const auto job = add(key);
    ids.insert(job && !job->id.empty() ? job->id : key);
    if (job) gpus.insert(job->gpu_indexes.begin(), job->gpu_indexes.end());
  }
  if (const auto taskless = taskless_ ? taskless_->latest() : nullptr) {
    for (const std::string& id : *taskless) {
      if (!ids.contains(id)) add(id);
    }
  }
  tell_controller_poll(*tree, std::move(ids), std::move(gpus));
  return true;
}

void Slurm::tell_controller_poll(const Tree& tree, std::set<std::string> ids, std::set<unsigned> gpus) {
  const std::scoped_lock lock(seen_->mutex);
  // A job that was found through the controller, and whose steps have now ended, may have ended with them.
  const auto taskless = taskless_ ? taskless_->latest() : nullptr;
  const auto has_left = [&](const std::string& id) { return seen_->ids.contains(id) && !ids.contains(id); };
  if (taskless && std::ranges::any_of(*taskless, has_left)) taskless_->poll_soon();
  seen_->ids = std::move(ids);
  seen_->gpus = std::move(gpus);
  if (std::exchange(seen_->node, tree.node) == tree.node || taskless_) return;

  const auto controller = Controller::find(context_->config.slurm_commands);
  if (!controller) return;
  taskless_.emplace(context_,
                    [context = context_, seen = seen_, controller]() -> Poller<std::set<std::string>>::Outcome {
                      auto jobs = jobs_without_cgroups(*controller, *seen);
                      context->report("slurm_controller", outcome_of(jobs));
                      return {jobs ? std::optional(std::move(*jobs)) : std::nullopt, controller_period};
                    });
}

}  // namespace gpumeter::owners::slurm

#include "views/feed.hpp"

#include <thread>

#include "base/alarm.hpp"
#include "base/bell.hpp"
#include "base/host_name.hpp"
#include "export/native/native.hpp"
#include "views/agents.hpp"
#include "views/driver_reader.hpp"

namespace gpumeter::views {
namespace {

constexpr std::size_t most_agents = 1000;
constexpr Seconds agent_timeout = 0.8;
constexpr Seconds live_agent_timeout = 3;
constexpr Seconds driver_timeout = 5;

/// What the threads have found. One that asks an agent may be stuck in a name lookup, so it is never joined.
struct Board {
  void post(std::size_t place, HostView view) {
    const std::scoped_lock lock(mutex);
    hosts.at(place) = std::move(view);
    changed.ring();
  }

  Hosts take() {
    const std::scoped_lock lock(mutex);
    changed.clear();
    return hosts;
  }

  std::mutex mutex;
  Hosts hosts;
  Bell changed;
  Alarm stop;
};

/// All agents are asked at the same moment of each second, so that a view is drawn once for them all.
Seconds next_second() { return std::floor(steady_now()) + 1; }

Result<std::shared_ptr<Board>> start_asking(const FeedOptions& options, bool live) {
  if (options.agents.size() > most_agents) return failure("--agent takes {} hosts at most", most_agents);
  const auto servers = parse_agents(options);
  if (!servers) return std::unexpected(servers.error());
  auto board = std::make_shared<Board>();
  for (const std::string& address : options.agents) board->hosts.push_back({.name = address, .from_agent = true});
  allow_all_descriptors();
  const Seconds timeout = options.timeout.value_or(live ? live_agent_timeout : agent_timeout);
  for (std::size_t place = 0; place < servers->size(); ++place) {
    std::thread([=, server = servers->at(place), name = options.agents[place]] {
      do {
        const auto snapshot = ask_agent(server, live, timeout);
        board->post(place, {name, snapshot.value_or(nullptr), snapshot ? "" : snapshot.error(), "", true});
      } while (live && board->stop.sleep_until(next_second()));
    }).detach();
  }
  return board;
}

/// A simulated agent's pids are made up, unless the flags say where to find them.
HostView view_of_local_agent(const SnapshotPtr& snapshot, const HostOptions& options) {
  const std::string usual = snapshot->driver.simulated ? "" : "/proc";
  return {snapshot->host, snapshot, "", options.procfs.empty() ? usual : options.procfs, true};
}

class Cluster : public Feed {
 public:
  explicit Cluster(std::shared_ptr<Board> board) : board_(std::move(board)) {}
  ~Cluster() override { board_->stop.stop(); }

  int fd() const override { return board_->changed.fd(); }
  Hosts take() override { return board_->take(); }

 private:
  std::shared_ptr<Board> board_;
};

/// Follows this host's agent for as long as there is one, and then the driver.
class Local : public Feed {
 public:
  Local(FeedOptions options, Host host) : options_(std::move(options)) {
    board_.hosts = {{host_name()}};
    thread_ = std::jthread([this, host = std::move(host)]() mutable {
      follow_agent();
      if (!board_.stop.stopped()) follow_driver(std::move(host));
    });
  }
  ~Local() override {
    board_.stop.stop();
    stop_.ring();
  }

  int fd() const override { return board_.changed.fd(); }
  Hosts take() override { return board_.take(); }

 private:
  void follow_agent() {
    while (const SnapshotPtr snapshot = ask_local_agent(options_, true)) {
      board_.post(0, view_of_local_agent(snapshot, options_.host));
      if (!board_.stop.sleep_until(next_second())) return;
    }
  }

  void follow_driver(Host host) {
    DriverReader reader(std::move(host));
    while (true) {
      const auto snapshot = reader.next(stop_.fd());
      if (snapshot == nullptr) return;
      board_.post(0,
                  {host_name(), snapshot.value_or(nullptr), snapshot ? "" : snapshot.error(), reader.paths().procfs});
      if (!snapshot) return;
    }
  }

  FeedOptions options_;
  Board board_;
  Bell stop_;
  std::jthread thread_;
};

Result<> look_at_agents(const FeedOptions& options, const std::function<void(const Hosts&)>& show) {
  const Seconds timeout = options.timeout.value_or(agent_timeout);
  const Seconds deadline = steady_now() + timeout;
  const auto board = start_asking(options, false);
  if (!board) return outcome_of(board);
  const auto awaited = [](const HostView& host) { return !host.snapshot && host.problem.empty(); };
  Hosts hosts = (*board)->take();
  while (std::ranges::any_of(hosts, awaited) && wait_readable((*board)->changed.fd(), deadline))
    hosts = (*board)->take();
  for (HostView& host : hosts) {
    if (awaited(host)) host.problem = fmt::format("no answer within {} s", timeout);
  }
  show(hosts);
  return {};
}

}  // namespace

Result<Host> host_to_read(const FeedOptions& options) {
  auto host = choose_host(options.host);
  if (!host) return host;
  host->config.interval = 1;
  native::make_vocabulary(0)->add_needs(host->config.needs);
  if (options.pcie_sample) host->config.needs.readings.add(Reading::pcie_spot_throughput);
  Needs& needs = host->config.needs;
  if (!options.owners) needs.ledger = needs.process_owners = needs.kubelet = needs.kubernetes_api = false;
  return host;
}

Result<> look_once(const FeedOptions& options, const std::function<void(const Hosts&)>& show) {
  if (!options.agents.empty()) return look_at_agents(options, show);
  const Seconds deadline = steady_now() + options.timeout.value_or(driver_timeout);
  SnapshotPtr known = ask_local_agent(options, false);
  // An agent that is starting is in the driver already, and may remember faults.
  while (known && known->driver.state == DriverState::starting && steady_now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    known = ask_local_agent(options, false);
  }
  if (known) {
    show({view_of_local_agent(known, options.host)});
    return {};
  }
  auto host = host_to_read(options);
  if (!host) return outcome_of(host);
  host->config.needs.at_once = true;
  const Seconds time_left = std::max(deadline - steady_now(), 0.01);
  // A GPU is called stalled only as the time runs out.
  host->config.least_shelf_life = 0.75 * time_left;
  host->config.interval = std::min(host->config.interval, time_left / 4);
  DriverReader reader(std::move(*host));
  const auto snapshot = reader.first(time_left);
  if (snapshot) show({{(*snapshot)->host, *snapshot, "", reader.paths().procfs}});
  return outcome_of(snapshot);
}

Result<std::unique_ptr<Feed>> Feed::open(const FeedOptions& options) {
  if (!options.agents.empty()) {
    auto board = start_asking(options, true);
    return board ? Result<std::unique_ptr<Feed>>(std::make_unique<Cluster>(*board)) : std::unexpected(board.error());
  }
  auto host = host_to_read(options);
  if (!host) return std::unexpected(host.error());
  allow_all_descriptors();
  return std::make_unique<Local>(options, std::move(*host));
}

}  // namespace gpumeter::views

#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "agent/agent.hpp"
#include "base/environment.hpp"
#include "base/log.hpp"
#include "cli/commands.hpp"
#include "export/endpoints.hpp"
#include "export/native/native.hpp"

namespace gpumeter::cli {
namespace {

/// Each process on a GPU takes one, and the usual soft limit is 1024.
void allow_all_descriptors() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 65536));
  setrlimit(RLIMIT_NOFILE, &files);
}

void announce(const std::string& address) {
  const bool local = address.starts_with("localhost:") || address.starts_with("127.") || address.starts_with("[::1]:");
  const auto port = address.substr(address.rfind(':'));
  const auto hint = local ? fmt::format(" for this host only; --web.listen-address={} opens it to others", port) : "";
  log::info("web", fmt::format("serving http://{}{}/metrics{}", address == port ? "0.0.0.0" : "", address, hint));
}

/// What the flags leave open comes from the environment, unless the host is the simulator's.
owners::Config find_sources(const ServeOptions& options) {
  owners::Config config = options.owners;
  const auto fill = [&](std::string& setting, const std::string& ambient) {
    if (setting.empty() && options.host.demo.empty()) setting = ambient;
    if (setting == "none") setting.clear();
  };
  const bool api_refused = config.kubeconfig == "none";
  const std::string docker = variable("DOCKER_HOST");
  fill(config.kubeconfig, variable("KUBECONFIG"));
  fill(config.node_name, variable("NODE_NAME"));
  fill(config.docker_socket, docker.starts_with("unix://") ? docker.substr(7) : "");
  fill(config.slurm_commands, variable("PATH"));
  config.in_cluster = !api_refused && options.host.demo.empty() && !variable("KUBERNETES_SERVICE_HOST").empty();
  return config;
}

}  // namespace

Result<> serve(const ServeOptions& options) {
  allow_all_descriptors();
  const Fd stop = signal_fd({SIGTERM, SIGINT, SIGHUP});
  auto host = choose_host(options.host);
  if (!host) return std::unexpected(host.error());
  AgentConfig& config = host->config;
  config.interval = options.interval;
  config.owners = find_sources(options);
  config.most_workloads = options.most_workloads;

  // The JSON API is always on, and it has all that the native vocabulary has.
  std::vector<std::unique_ptr<Vocabulary>> vocabularies;
  vocabularies.push_back(native::make_vocabulary(options.processes ? options.most_processes : 0));
  config.wanted = vocabularies.front()->needs();
  if (options.pcie_sample) config.wanted.add(Reading::pcie_spot_throughput);
  if (std::ranges::find(options.metrics, "native") == options.metrics.end()) vocabularies.clear();

  LatestSnapshot latest;
  Endpoints endpoints(latest, std::move(vocabularies));
  net::HttpServer server([&endpoints](const net::Request& request) { return endpoints.respond(request); });
  std::vector<std::string> addresses;
  for (const std::string& address : options.addresses) {
    const auto bound = server.listen(address);
    if (!bound) return std::unexpected(bound.error());
    addresses.push_back(*bound);
  }
  Agent agent(config, latest);
  server.start();
  std::ranges::for_each(addresses, announce);

  std::error_code not_fatal;
  std::filesystem::create_directories(config.paths.runtime, not_fatal);
  return agent.run(stop.get());
}

}  // namespace gpumeter::cli

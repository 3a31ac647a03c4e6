#include "serve/serve.hpp"

#include <csignal>
#include <filesystem>

#include "agent/agent.hpp"
#include "export/endpoints.hpp"
#include "push/pusher.hpp"
#include "serve/control.hpp"
#include "serve/outputs.hpp"
#include "serve/reloader.hpp"
#include "serve/remarks.hpp"
#include "serve/systemd.hpp"

namespace gpumeter {
namespace {

Site site_for(const ServeOptions& options) {
  Site site = options.site;
  // So that dcgm-exporter's probes keep working beside the native names.
  if (options.has_counters()) site.pages.try_emplace("/health", Site::Page::always_ok);
  for (auto& [path, page] : site.pages) {
    if (page == Site::Page::metrics_or_error && options.metrics.size() > 1) page = Site::Page::metrics;
  }
  return site;
}

Result<std::vector<std::string>> listen(net::HttpServer& server, const ServeOptions& options) {
  if (!options.web_config.empty()) {
    if (const auto ready = server.protect(options.web_config); !ready) return std::unexpected(ready.error());
  }
  if (options.systemd_socket) return server.listen_on_inherited();
  std::vector<std::string> addresses;
  for (const std::string& address : options.addresses) {
    const auto bound = server.listen(address);
    if (!bound) return std::unexpected(bound.error());
    addresses.push_back(*bound);
  }
  return addresses;
}

void announce(const std::string& address, bool secure, const ServeOptions& options) {
  const bool local = address.starts_with("localhost:") || address.starts_with("127.") || address.starts_with("[::1]:");
  const auto port = address.substr(address.rfind(':'));
  const auto hint = local && !options.systemd_socket
                        ? fmt::format(" for this host only; --web.listen-address={} opens it to others", port)
                        : "";
  const std::string path = options.site.path_of(Site::Page::metrics);
  log::info("web", fmt::format("serving http{}://{}{}{}{}", secure ? "s" : "", address == port ? "0.0.0.0" : "",
                               address, path.empty() ? "/metrics" : path, hint));
}

}  // namespace

Result<> serve(const ServeOptions& options) {
  log::configure(options.log_level, options.log_format);
  if (options.serves("dcgm") && options.serves("tkestack"))
    return failure("--metrics cannot have both dcgm and tkestack, since they use the same names with other labels");
  allow_all_descriptors();
  // SIGHUP reloads the counters where there are any, even under nohup.
  if (options.has_counters()) static_cast<void>(std::signal(SIGHUP, SIG_DFL));
  Fd hangups = signal_fd({SIGHUP});
  const Fd stop = signal_fd({SIGTERM, SIGINT, SIGQUIT});
  auto host = choose_host(options.host);
  if (!host) return std::unexpected(host.error());
  AgentConfig& config = host->config;
  config.interval = options.interval;
  config.most_workloads = options.most_workloads;

  CountersSource source(options, config);
  const auto counters = options.has_counters() ? source.load() : dcgm::Counters{};
  if (!counters) return std::unexpected(counters.error());
  auto pushes = make_pushes(options);
  if (!pushes) return outcome_of(pushes);
  Outputs outputs = make_outputs(options, *counters, pushes->needs);
  config.needs = outputs.needs;

  LatestSnapshot latest;
  Endpoints endpoints(latest, site_for(options), outputs.vocabularies);
  net::HttpServer server([&endpoints](const net::Request& request) { return endpoints.respond(request); });
  const auto addresses = listen(server, options);
  if (!addresses) return std::unexpected(addresses.error());
  std::error_code not_fatal;
  std::filesystem::create_directories(config.paths.runtime, not_fatal);
  Control control(config.paths.runtime);
  LocalSocket local(config.paths.runtime);
  if (config.needs.history) {
    // Where the web configuration asks for a password or a certificate, the socket must not be a way round it.
    if (auto socket = local.open(http_socket, options.web_config.empty() ? 0666 : 0660))
      server.listen_locally(std::move(*socket));
  }
  push::Pushers pushers(std::move(pushes->destinations));
  config.push_status = [&pushers] { return pushers.status(); };
  Agent agent(config, latest);
  server.start();
  for (const std::string& address : *addresses) announce(address, server.uses_tls(), options);
  // Ready means listening. A driver that is missing or stuck is something to report, not a failure to start.
  notify_systemd("READY=1");
  if (options.has_counters()) log::info("counters", "serving the fields of " + source.origin());

  std::optional<Reloader> reloader;
  if (options.has_counters()) reloader.emplace(std::move(source), std::exchange(hangups, {}));
  Remarks remarks;
  remarks.listen_to(std::move(outputs.vocabularies));
  while (true) {
    std::array<pollfd, 3> others{
        {{stop.get(), POLLIN, 0}, {reloader ? reloader->fd() : hangups.get(), POLLIN, 0}, {control.fd(), POLLIN, 0}}};
    if (auto stepped = agent.step(others, control.deadline()); !stepped) return stepped;
    if (others[0].revents != 0 || (others[1].revents != 0 && !reloader)) break;
    control.step(others[2].revents != 0, agent, latest);
    if (const auto reloaded = others[1].revents != 0 ? reloader->take() : std::nullopt) {
      outputs = make_outputs(options, *reloaded, pushes->needs);
      agent.want(outputs.needs.readings);
      endpoints.replace(outputs.vocabularies);
      remarks.listen_to(std::move(outputs.vocabularies));
    }
    pushers.offer(latest.get());
    remarks.consider(latest.get());
  }
  notify_systemd("STOPPING=1");
  return {};
}

}  // namespace gpumeter

#include "compat/netdata/plugin.hpp"

#include <csignal>

#include "agent/settings_answer.hpp"
#include "base/environment.hpp"
#include "base/log.hpp"
#include "base/output.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "compat/netdata/conf.hpp"
#include "export/netdata/charts.hpp"
#include "views/driver_reader.hpp"

namespace gpumeter::compat {
namespace {

constexpr const char* help = R"(Usage: gpumeter as nv.plugin [SECONDS] [FLAGS]

An external plugin for Netdata, with the charts of its nv plugin, and more for power and for each workload.
Put a link named nv.plugin in /etc/netdata/custom-plugins.d, and Netdata runs it.

SECONDS is the time between updates. python.d/nv.conf may lengthen it with update_every, and may set priority,
nvMemFactor and legacy. FLAGS are those under Host in `gpumeter serve --help`, such as --demo.
)";

/// Each is two dimensions, and each dimension takes Netdata's memory.
constexpr std::size_t most_workloads = 256;
constexpr Seconds patience_at_start = 5;

/// Newer Netdatas end a plugin that says nothing for two minutes.
constexpr Seconds longest_silence = 10;

/// A period's lines follow its sample at once, since Netdata takes them to be of that moment.
Result<> converse(views::DriverReader& reader, const NvConf& conf, int stop_fd) {
  netdata::Conversation conversation(conf.update_every, conf.priority);
  const Seconds period = conf.update_every;
  Seconds last_taken_at = 0;
  Seconds due = 0;
  const auto is_next_round = [&](const Snapshot& next) {
    const auto is_new = [&](const Gpu& gpu) { return gpu.up() && gpu.sample_age < period / 2; };
    return next.taken_at - last_taken_at > period / 2 && std::ranges::any_of(next.gpus, is_new);
  };
  auto snapshot = reader.until(&Snapshot::has_every_gpu, steady_now() + patience_at_start, stop_fd);
  while (snapshot && *snapshot) {
    const Seconds now = steady_now();
    std::string lines;
    if (now >= due || is_next_round(**snapshot)) {
      lines = conversation.update(netdata::charts_of(**snapshot, conf.memory_factor), now);
      last_taken_at = (*snapshot)->taken_at;
      due = now + (1.4 * period);
    }
    // The empty line shows Netdata that the plugin lives, and the plugin that Netdata does.
    const int error = write_output(lines + "\n", stop_fd);
    if (error != 0) return error == EPIPE ? Result<>() : failure("cannot write: {}", errno_text(error));
    snapshot = reader.until(is_next_round, std::min(due, now + longest_silence), stop_fd);
  }
  return outcome_of(snapshot);
}

Result<> run(std::span<const std::string> words, const HostReader& read_host) {
  const bool has_period = !words.empty() && !words.front().starts_with('-');
  const std::string period = has_period ? words.front() : variable("NETDATA_UPDATE_EVERY");
  const auto seconds = period.empty() ? 1 : parse_number<unsigned>(period).value_or(0);
  if (seconds < 1 || seconds > 3600) return failure("`{}` is not a number of seconds from 1 to 3600", period);
  auto options = read_host({words.begin() + (has_period ? 1 : 0), words.end()});
  if (!options) return failure("{} (see `gpumeter as nv.plugin --help`)", options.error());
  const std::string host_prefix = variable("NETDATA_HOST_PREFIX");
  if (options->demo.empty() && !host_prefix.empty()) options->mounted_procfs = under(host_prefix, "proc");

  allow_all_descriptors();
  const Fd stop = signal_fd({SIGTERM, SIGINT, SIGHUP, SIGQUIT});
  auto host = choose_host(*options);
  if (!host) return outcome_of(host);
  AgentConfig& config = host->config;
  auto conf = read_nv_conf(config.paths.rootfs);
  if (!conf) return outcome_of(conf);
  conf->update_every = std::max(conf->update_every, seconds);
  if (conf->legacy && config.x_display.empty()) config.x_display = usual_x_display;
  config.interval = conf->update_every;
  config.most_workloads = most_workloads;
  netdata::add_needs(config.needs);
  views::DriverReader reader(std::move(*host));
  log::configure(log::Level::info, log::Format::text);  // Netdata keeps standard error as its log
  return converse(reader, *conf, stop.get());
}

}  // namespace

Result<> nv_plugin(std::span<const std::string> words, const HostReader& read_host) {
  const auto has = [&](std::string_view word) { return std::ranges::contains(words, word); };
  if (has("--help") || has("-h") || has("--version")) {
    fmt::print("{}", has("--version") ? fmt::format("nv.plugin (gpumeter {})\n", version) : help);
    return {};
  }
  return run(words, read_host);
}

}  // namespace gpumeter::compat

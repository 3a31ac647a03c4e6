#include <malloc.h>
#include <sys/prctl.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>

#include "base/log.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/commands.hpp"
#include "export/native/native.hpp"
#include "probe/main.hpp"

namespace gpumeter::cli {
namespace {

constexpr int misuse = 2;

constexpr const char* examples = R"(Examples:
  gpumeter serve                              serve this host's GPUs at localhost:9400/metrics
  gpumeter serve --web.listen-address=:9400   let other hosts scrape them
  gpumeter serve --demo                       try it on eight simulated H100s
  gpumeter record node.yaml                   save what this driver answers
  gpumeter serve --demo=node.yaml             replay that anywhere

Flags follow the command; see `gpumeter COMMAND --help`.)";

constexpr const char* serve_examples = R"(Examples:
  gpumeter serve --web.listen-address=:9400 --interval=15s
  gpumeter serve --demo=h100-mig
  GPUMETER_LOG_FORMAT=json gpumeter serve)";

void add_duration(CLI::App& command, const std::string& flag, Seconds& value, Seconds least, Seconds most,
                  const std::string& help) {
  const auto parse = [=, &value](const std::string& text) {
    const auto parsed = parse_duration(text);
    if (!parsed || *parsed < least || *parsed > most) {
      throw CLI::ValidationError(
          fmt::format("{}: `{}` is not a duration from {}s to {}s, such as 500ms, 5s or 1m", flag, text, least, most));
    }
    value = *parsed;
  };
  command.add_option_function<std::string>(flag, parse, help)
      ->type_name("DURATION")
      ->default_str(fmt::format("{}s", value));
}

void add_host_flags(CLI::App& command, HostOptions& host) {
  const auto path = [&](const char* flag, std::string& value, const char* usual, const char* help) {
    command.add_option(flag, value, help)->type_name("PATH")->default_str(usual)->group("Host");
  };
  const auto demo = [&host](const std::string& scenario) {
    const bool on = scenario.empty() || scenario == "true" || scenario == "1";
    const bool off = scenario == "false" || scenario == "0";
    if (!off) host.demo = on ? "h100" : scenario;
  };
  command
      .add_option_function<std::string>("--demo", demo,
                                        "Read the simulator, not a driver: a built-in scenario or a file")
      ->expected(0, 1)
      ->type_name("[SCENARIO]")
      ->group("Host");
  path("--nvml-library", host.library, "", "The driver's library, where the usual places do not have it");
  command.add_flag("--no-gpm", host.no_gpm, "Leave GPM alone, and do without SM, tensor and DRAM activity")
      ->group("Host");
  path("--path.rootfs", host.rootfs, "/", "The host's root, for every well-known file and socket");
  path("--path.procfs", host.procfs, "/proc", "The host's /proc");
  path("--path.sysfs", host.sysfs, "/sys", "The host's /sys");
  path("--path.runtime", host.runtime, "/run/gpumeter", "A folder for state that lasts until the next boot");
}

struct LogOptions {
  std::string level = "info";
  std::string format = "text";

  void add_flags(CLI::App& command) {
    command.add_option("--log.level", level, "The least that is worth a line")
        ->transform(CLI::IsMember({"debug", "info", "warn", "error"}, CLI::ignore_case))
        ->capture_default_str()
        ->group("Log");
    command.add_option("--log.format", format, "How lines on standard error look")
        ->transform(CLI::IsMember({"text", "json"}, CLI::ignore_case))
        ->capture_default_str()
        ->group("Log");
  }

  void apply() const {
    const std::map<std::string, log::Level> levels{{"debug", log::Level::debug},
                                                   {"info", log::Level::info},
                                                   {"warn", log::Level::warn},
                                                   {"error", log::Level::error}};
    log::configure(levels.at(level), format == "json" ? log::Format::json : log::Format::text);
  }
};

void add_owner_flags(CLI::App& command, ServeOptions& options) {
  owners::Config& owners = options.owners;
  const auto add = [&](const char* flag, auto& value, const char* type, const char* help) {
    return command.add_option(flag, value, help)->type_name(type)->group("Owners");
  };
  command.add_flag("--processes", options.processes, "Also serve series for each pid")->group("Owners");
  add("--max-workloads", options.most_workloads, "N", "Workloads beyond this many are summed as kind=\"other\"")
      ->check(CLI::Range(1, 1'000'000))
      ->capture_default_str();
  add("--max-processes", options.most_processes, "N", "Likewise for --processes")
      ->check(CLI::Range(1, 1'000'000))
      ->capture_default_str();
  add("--pod-labels", owners.pod_labels, "KEY",
      "Pod labels to put on gpu_workload_info; KEY* is every key that starts so")
      ->delimiter(',')
      ->allow_extra_args(false);
  add("--node-name", owners.node_name, "NAME",
      "This node's name in Kubernetes or Slurm; else NODE_NAME, else the host's");
  add("--kubeconfig", owners.kubeconfig, "PATH", "Else KUBECONFIG, else the pod's service account; `none` for no API");
  add("--kubelet.socket", owners.kubelet_socket, "PATH", "The kubelet's pod-resources socket, if it has been moved");
  add("--docker.socket", owners.docker_socket, "PATH", "One more Docker or Podman socket; else DOCKER_HOST");
  add("--containerd.socket", owners.containerd_socket, "PATH", "containerd's socket, if it has been moved");
  add("--slurm.commands", owners.slurm_commands, "FOLDER",
      "Where scontrol and squeue are; else PATH; `none` to leave the controller alone");
}

void add_serve_flags(CLI::App& command, ServeOptions& options) {
  command.footer(serve_examples);
  command
      .add_option("--web.listen-address", options.addresses, "Where to listen; :9400 is every address. May be repeated")
      ->type_name("HOST:PORT")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->default_str(options.addresses.front());
  add_duration(command, "--interval", options.interval, 0.1, 3600, "Time between samples");
  command.add_option("--metrics", options.metrics, "The names to serve at /metrics")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"native", "none"}))
      ->default_str("native");
  command.add_flag("--pcie-sample", options.pcie_sample,
                   "Sample PCIe traffic on GPUs without GPM, which blocks the driver for 42 ms each time");
  add_owner_flags(command, options);
  add_host_flags(command, options.host);
}

void add_record_flags(CLI::App& command, RecordOptions& options) {
  command.footer("Example:\n  gpumeter record node.yaml --duration=30s");
  command.add_option("FILE", options.file, "Where to save the scenario")->required();
  add_duration(command, "--duration", options.duration, 1, 300, "How long to record");
  add_host_flags(command, options.host);
}

/// --path.rootfs is also GPUMETER_PATH_ROOTFS. A flag beats its variable.
void add_variables(CLI::App& command) {
  for (CLI::Option* option : command.get_options()) {
    if (option->get_lnames().empty() || option == command.get_help_ptr()) continue;
    std::string name = "GPUMETER_" + option->get_lnames().front();
    std::ranges::transform(name, name.begin(),
                           [](unsigned char c) { return std::isalnum(c) != 0 ? std::toupper(c) : '_'; });
    option->envname(name);
    if (option->get_expected_max() == 1) option->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  }
}

int complain(std::string_view message, int status) {
  fmt::print(stderr, "gpumeter: {}\n", printable(message));
  return status;
}

int run(int argc, char** argv) {
  CLI::App app("gpumeter says what every NVIDIA GPU is doing, and for whom.", "gpumeter");
  app.set_version_flag("--version", fmt::format("gpumeter {}", version));
  app.footer(examples);
  app.require_subcommand(0, 1);

  LogOptions logging;
  ServeOptions serve_options;
  CLI::App& serve_command = *app.add_subcommand("serve", "Serve metrics to Prometheus, and a snapshot as JSON");
  add_serve_flags(serve_command, serve_options);
  logging.add_flags(serve_command);
  RecordOptions record_options;
  CLI::App& record_command = *app.add_subcommand("record", "Save what the driver answers, as a scenario for --demo");
  add_record_flags(record_command, record_options);
  CLI::App& metrics_command = *app.add_subcommand("metrics", "List every metric with its meaning, as Markdown");
  for (CLI::App* command : {&serve_command, &record_command}) add_variables(*command);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    return complain(fmt::format("{} (see `gpumeter {}--help`)", error.what(),
                                chosen.empty() ? "" : chosen.front()->get_name() + " "),
                    misuse);
  }
  logging.apply();

  Result<> result;
  if (serve_command) {
    result = serve(serve_options);
  } else if (record_command) {
    result = record(record_options);
  } else {
    fmt::print("{}", metrics_command ? native::reference() : app.help());
  }
  return result ? EXIT_SUCCESS : complain(result.error(), EXIT_FAILURE);
}

}  // namespace
}  // namespace gpumeter::cli

int main(int argc, char** argv) try {
  // An arena or a huge page for each thread would cost more memory than all the rest.
  mallopt(M_ARENA_MAX, 1);  // NOLINT(concurrency-mt-unsafe): no threads yet
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));  // if it came ignored, no child's exit status could be read
  if (argc == 2 && std::string_view(argv[1]) == "probe") gpumeter::probe::main();
  const int status = gpumeter::cli::run(argc, argv);
  // A source's thread may still be running, or stuck, so nothing that it uses is torn down.
  std::_Exit(std::fflush(stdout) == 0 ? status : EXIT_FAILURE);
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "gpumeter: %s\n", error.what()));
  return EXIT_FAILURE;
}

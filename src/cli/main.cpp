#include <fmt/format.h>
#include <malloc.h>
#include <sys/prctl.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <ranges>

#include "base/log.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/commands.hpp"
#include "compat/arguments.hpp"
#include "export/native/native.hpp"
#include "probe/main.hpp"
#include "serve/outputs.hpp"
#include "serve/serve.hpp"

namespace gpumeter::cli {
namespace {

constexpr int misuse = 2;

constexpr const char* examples = R"(Examples:
  gpumeter serve                              serve this host's GPUs at localhost:9400/metrics
  gpumeter serve --web.listen-address=:9400   let other hosts scrape them
  gpumeter serve --demo                       try it on eight simulated H100s
  gpumeter as dcgm-exporter -f counters.csv   stand in for another exporter
  gpumeter record node.yaml                   save what this driver answers
  gpumeter serve --demo=node.yaml             replay that anywhere

Flags follow the command; see `gpumeter COMMAND --help`.)";

constexpr const char* serve_examples = R"(Examples:
  gpumeter serve --web.listen-address=:9400 --interval=15s
  gpumeter serve --demo=h100-mig
  gpumeter serve --metrics=native,dcgm --dcgm.kubernetes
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

void add_log_flags(CLI::App& command, ServeOptions& options) {
  const auto choice = [&]<class Value>(const char* flag, Value& value, std::vector<std::string> names,
                                       const char* help) {
    const auto set = [names, &value](const std::string& name) {
      value = static_cast<Value>(std::ranges::find(names, name) - names.begin());
    };
    command.add_option_function<std::string>(flag, set, help)
        ->transform(CLI::IsMember(names, CLI::ignore_case))
        ->default_str(names.at(static_cast<std::size_t>(value)))
        ->group("Log");
  };
  choice("--log.level", options.log_level, {"debug", "info", "warn", "error"}, "The least that is worth a line");
  choice("--log.format", options.log_format, {"text", "json"}, "How lines on standard error look");
}

void add_owner_flags(CLI::App& command, ServeOptions& options) {
  owners::Config& owners = options.host.owners;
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
  command
      .add_option("--web.config.file", options.web_config, "TLS and basic authentication, in exporter-toolkit's format")
      ->type_name("PATH");
  command.add_flag("--web.systemd-socket", options.systemd_socket, "Listen on the sockets that systemd passes instead");
  add_duration(command, "--interval", options.interval, shortest_interval, longest_interval, "Time between samples");
  command.add_option("--metrics", options.metrics, "The names to serve at /metrics")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(std::vector<std::string>(vocabulary_names.begin(), vocabulary_names.end())))
      ->default_str("native");
  command.add_flag("--pcie-sample", options.pcie_sample,
                   "Sample PCIe traffic on GPUs without GPM, which blocks the driver for 42 ms each time");
  add_owner_flags(command, options);
  add_host_flags(command, options.host);
  add_log_flags(command, options);
}

/// They are only noted here, since they matter only once --metrics is known.
void add_dcgm_flags(CLI::App& command, std::span<const compat::Flag> flags, compat::Settings& settings) {
  for (const compat::Flag& flag : flags) {
    const std::string name = fmt::format("--dcgm.{}", flag.name());
    const std::string help(flag.help);
    const auto note_all = [&](const std::vector<std::string>& values) {
      for (const std::string& value : values) settings.emplace_back(&flag, value);
    };
    const auto note_switch = [&](std::int64_t count) { settings.emplace_back(&flag, count > 0 ? "true" : "false"); };
    CLI::Option* option = flag.value.empty()
                              ? command.add_flag_function(name, note_switch, help)
                              : command.add_option_function<std::vector<std::string>>(name, note_all, help)
                                    ->type_name(std::string(flag.value))
                                    ->allow_extra_args(false);
    option->group("For --metrics=dcgm or tkestack; dcgm-exporter's variables work too");
  }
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
    option->envname("GPUMETER_" + upper_case(as_identifier(option->get_lnames().front())));
    if (option->get_expected_max() == 1) option->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  }
}

int complain(std::string_view message, int status) {
  fmt::print(stderr, "gpumeter: {}\n", printable(message));
  return status;
}

int finish(const Result<>& result) { return result ? EXIT_SUCCESS : complain(result.error(), EXIT_FAILURE); }

std::string tool_names() {
  return fmt::format("{}", fmt::join(compat::tools() | std::views::transform(&compat::Tool::name), ", "));
}

/// The tool's flags come first, then gpumeter's flags and variables, then the tool's variables.
Result<> run_as(const compat::Tool& tool, std::span<const std::string> words) {
  const auto flags = tool.flags();
  auto arguments = compat::read_arguments(flags, words);
  if (!arguments) return outcome_of(arguments);
  if (arguments->help || arguments->version) {
    fmt::print("{}", arguments->help ? help_for(tool) : fmt::format("{} (gpumeter {})\n", tool.name, version));
    return {};
  }
  ServeOptions options;
  tool.set_defaults(options);
  if (auto done = apply_variables(flags, arguments->settings, options); !done) return done;
  try {
    CLI::App own;
    add_serve_flags(own, options);
    add_variables(own);
    own.parse(std::vector(arguments->others.rbegin(), arguments->others.rend()));
  } catch (const CLI::ParseError& error) {
    return failure("{} (see `gpumeter as {} --help`)", error.what(), tool.name);
  }
  if (auto done = compat::apply_settings(arguments->settings, options); !done) return done;
  return serve(options);
}

/// The flags' definitions take more memory than the agent, so they are gone by the time that a command runs.
std::function<int()> parse_command(int argc, char** argv) {
  CLI::App app("gpumeter says what every NVIDIA GPU is doing, and for whom.", "gpumeter");
  app.set_version_flag("--version", fmt::format("gpumeter {}", version));
  app.footer(examples);
  app.require_subcommand(0, 1);
  const auto exit_with = [](int status) { return [status] { return status; }; };

  ServeOptions serve_options;
  const auto dcgm_flags = compat::dcgm_series_flags();
  compat::Settings dcgm_settings;
  CLI::App& serve_command = *app.add_subcommand("serve", "Serve metrics to Prometheus, and a snapshot as JSON");
  add_serve_flags(serve_command, serve_options);
  add_dcgm_flags(serve_command, dcgm_flags, dcgm_settings);
  CLI::App& as_command = *app.add_subcommand("as", "Stand in for another tool, with its flags: " + tool_names());
  as_command.footer("Usage: gpumeter as TOOL [FLAGS]. A link to gpumeter with the tool's name does the same.")
      ->allow_extras();
  RecordOptions record_options;
  CLI::App& record_command = *app.add_subcommand("record", "Save what the driver answers, as a scenario for --demo");
  add_record_flags(record_command, record_options);
  CLI::App& metrics_command = *app.add_subcommand("metrics", "List every metric with its meaning, as Markdown");
  for (CLI::App* command : {&serve_command, &record_command}) add_variables(*command);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return exit_with(app.exit(request));
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    return exit_with(complain(fmt::format("{} (see `gpumeter {}--help`)", error.what(),
                                          chosen.empty() ? "" : chosen.front()->get_name() + " "),
                              misuse));
  }

  if (as_command) return exit_with(complain("`as` takes one of " + tool_names(), misuse));
  if (record_command) return [record_options] { return finish(record(record_options)); };
  if (!serve_command) {
    fmt::print("{}", metrics_command ? native::reference() : app.help());
    return exit_with(EXIT_SUCCESS);
  }
  auto applied = serve_options.has_counters() ? apply_variables(dcgm_flags, dcgm_settings, serve_options) : Result<>();
  if (applied) applied = compat::apply_settings(dcgm_settings, serve_options);
  if (!applied) return exit_with(complain(applied.error(), misuse));
  return [serve_options] { return finish(serve(serve_options)); };
}

int run(int argc, char** argv) {
  const std::vector<std::string> words(argv, argv + argc);
  if (const auto* tool = compat::find_tool(program_invocation_short_name))
    return finish(run_as(*tool, std::span(words).subspan(1)));
  if (const auto* tool = argc > 2 && words[1] == "as" ? compat::find_tool(words[2]) : nullptr)
    return finish(run_as(*tool, std::span(words).subspan(3)));
  return parse_command(argc, argv)();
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

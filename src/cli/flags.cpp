#include "cli/flags.hpp"

#include "agent/settings_answer.hpp"
#include "base/text.hpp"
#include "report/bill.hpp"
#include "serve/outputs.hpp"

namespace gpumeter::cli {
namespace {

constexpr const char* serve_examples = R"(Examples:
  gpumeter serve --web.listen-address=:9400 --interval=15s
  gpumeter serve --demo=h100-mig
  gpumeter serve --metrics=native,dcgm --dcgm.kubernetes
  gpumeter serve --dogstatsd --otlp=http://collector:4318
  GPUMETER_LOG_FORMAT=json gpumeter serve)";

template <class Duration>
CLI::Option* add_duration(CLI::App& command, const std::string& flag, Duration& value, Seconds least, Seconds most,
                          const std::string& help) {
  const auto parse = [=, &value](const std::string& text) {
    const auto parsed = parse_duration(text);
    if (!parsed || *parsed < least || *parsed > most) {
      throw CLI::ValidationError(
          fmt::format("{}: `{}` is not a duration from {}s to {}s, such as 500ms, 5s or 1m", flag, text, least, most));
    }
    const Seconds seconds = *parsed;
    value = seconds;
  };
  return command.add_option_function<std::string>(flag, parse, help)
      ->type_name("DURATION")
      ->default_str(fmt::format("{}s", std::optional(value).value_or(0)));
}

/// `names` are in the order of the enumeration.
template <class Value>
CLI::Option* add_choice(CLI::App& command, const char* flag, Value& value, const std::vector<std::string>& names,
                        const char* help) {
  const auto set = [names, &value](const std::string& name) {
    value = static_cast<Value>(std::ranges::find(names, name) - names.begin());
  };
  return command.add_option_function<std::string>(flag, set, help)
      ->transform(CLI::IsMember(names, CLI::ignore_case))
      ->default_str(names.at(static_cast<std::size_t>(value)));
}

/// A flag that may be given bare, which means `bare`. Its variable says that with true, and off with false.
template <class Text>
CLI::Option* add_switch_with_value(CLI::App& command, const char* flag, Text& value, const char* bare,
                                   const char* help) {
  const auto set = [&value, bare](const std::string& given) {
    const bool on = given.empty() || given == "true" || given == "1";
    if (given != "false" && given != "0") value = on ? bare : given;
  };
  return command.add_option_function<std::string>(flag, set, help)->expected(0, 1);
}

void add_log_flags(CLI::App& command, ServeOptions& options) {
  add_choice(command, "--log.level", options.log_level, {"debug", "info", "warn", "error"},
             "The least that is worth a line")
      ->group("Log");
  add_choice(command, "--log.format", options.log_format, {"text", "json"}, "How lines on standard error look")
      ->group("Log");
}

void add_push_flags(CLI::App& command, push::DogstatsdOptions& dogstatsd, push::OtlpOptions& otlp) {
  for (CLI::Option* option : {
           add_switch_with_value(
               command, "--dogstatsd", dogstatsd.url, "",
               "Push to Datadog at udp://HOST:PORT or unix:///PATH; bare, where the DD_* variables say")
               ->type_name("[URL]"),
           add_duration(command, "--dogstatsd.interval", dogstatsd.interval, shortest_interval, longest_interval,
                        "Time between those pushes"),
           add_choice(
               command, "--dogstatsd.names", dogstatsd.names, {"original", "docker", "extras", "native"},
               "The names of the original nvml check, its Docker fork or integrations-extras, or gpumeter's own"),
           command.add_option("--dogstatsd.tags", dogstatsd.tags, "Tags for every line")
               ->type_name("KEY:VALUE,...")
               ->delimiter(',')
               ->allow_extra_args(false),
           add_switch_with_value(command, "--otlp", otlp.url, "",
                                 "Push the native metrics by OTLP over HTTP; bare, where the OTEL_* variables say")
               ->type_name("[URL]"),
           add_duration(command, "--otlp.interval", otlp.interval, shortest_interval, longest_interval,
                        "Time between those pushes; else OTEL_METRIC_EXPORT_INTERVAL, else 60s")
               ->default_str(""),
       })
    option->group("Pushing");
}

void add_source_flags(CLI::App& command, owners::Config& owners) {
  const auto add = [&](const char* flag, auto& value, const char* type, const char* help) {
    return command.add_option(flag, value, help)->type_name(type)->group("Owners");
  };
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

void add_access_flags(CLI::App& command, std::string_view flag, views::Access& access, const char* group) {
  const auto add = [&](const char* name, std::string& value, const char* type, const std::string& help) {
    command.add_option(fmt::format("--{}.{}", flag, name), value, help)->type_name(type)->group(group);
  };
  add("ca-file", access.ca_file, "PATH", "Use TLS, and trust this authority instead of the system's");
  add("cert-file", access.cert_file, "PATH", "Use TLS, with this client certificate");
  add("key-file", access.key_file, "PATH", "That certificate's key");
  add("user", access.user, "NAME", "For basic authentication");
  add("password-file", access.password_file, "PATH",
      fmt::format("Its first line is the password; else GPUMETER_{}_PASSWORD", upper_case(flag)));
}

}  // namespace

void add_host_flags(CLI::App& command, HostOptions& host) {
  const auto path = [&](const char* flag, std::string& value, const char* usual, const char* help) {
    command.add_option(flag, value, help)->type_name("PATH")->default_str(usual)->group("Host");
  };
  add_switch_with_value(command, "--demo", host.demo, "h100",
                        "Read the simulator, not a driver: a built-in scenario or a file")
      ->type_name("[SCENARIO]")
      ->group("Host");
  path("--nvml-library", host.library, "", "The driver's library, where the usual places do not have it");
  command.add_flag("--no-gpm", host.no_gpm, "Leave GPM alone, and do without SM, tensor and DRAM activity")
      ->group("Host");
  add_switch_with_value(command, "--nvidia-settings", host.x_display, usual_x_display,
                        "Ask nvidia-settings, on display :0 or this one, for what NVML lacks on an old card")
      ->type_name("[DISPLAY]")
      ->group("Host");
  path("--path.rootfs", host.rootfs, "/", "The host's root, for every well-known file and socket");
  path("--path.procfs", host.procfs, "/proc", "The host's /proc");
  path("--path.sysfs", host.sysfs, "/sys", "The host's /sys");
  path("--path.runtime", host.runtime, "/run/gpumeter", "A folder for state that lasts until the next boot");
}

void add_pcie_flag(CLI::App& command, bool& wanted) {
  command.add_flag("--pcie-sample", wanted,
                   "Sample PCIe traffic on GPUs without GPM, which blocks the driver for 42 ms each time");
}

void add_agent_flags(CLI::App& command, views::FeedOptions& options) {
  command
      .add_option("--agent", options.agents, "Ask these agents, as one cluster; the port is 9400 unless it is given")
      ->type_name("HOST[:PORT],...")
      ->group("Agents")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_access_flags(command, "agent", options.access, "Agents");
  command.add_flag("--direct", options.direct, "Read the driver even if an agent runs on this host")->group("Agents");
}

void add_view_flags(CLI::App& command, views::FeedOptions& options, const char* usual_timeout) {
  add_duration(command, "--timeout", options.timeout, 0.01, 600,
               fmt::format("How long to wait; else {}", usual_timeout))
      ->default_str("");
  if (options.owners) add_source_flags(command, options.host.owners);
  add_host_flags(command, options.host);
}

void add_release_flags(CLI::App& command, ReleaseOptions& options) {
  add_duration(command, "--timeout", options.timeout, 0.01, 600, "How long the agent may take");
  command.add_option("--path.runtime", options.host.runtime, "The agent's")
      ->type_name("PATH")
      ->default_str("/run/gpumeter");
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
  add_pcie_flag(command, options.pcie_sample);
  command.add_flag("--processes", options.processes, "Also serve series for each pid")->group("Owners");
  const auto add_limit = [&](const char* flag, std::size_t& value, const char* help) {
    command.add_option(flag, value, help)
        ->type_name("N")
        ->group("Owners")
        ->check(CLI::Range(1, 1'000'000))
        ->capture_default_str();
  };
  add_limit("--max-workloads", options.most_workloads, "Workloads beyond this many are summed as kind=\"other\"");
  add_limit("--max-processes", options.most_processes, "Likewise for --processes");
  add_push_flags(command, options.dogstatsd, options.otlp);
  add_source_flags(command, options.host.owners);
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

void add_report_flags(CLI::App& command, report::Options& options) {
  command.footer(
      "Examples:\n  gpumeter report --prometheus http://localhost:9090 --since 7d --by namespace\n"
      "  gpumeter report --prometheus http://localhost:9090 --since 2027-01 --until 2027-02 --by account \\\n"
      "    --price 1.20 --price H100=3.20 --format csv");
  const auto add = [&](const char* flag, auto& value, const char* type, const char* help) {
    return command.add_option(flag, value, help)->type_name(type)->allow_extra_args(false);
  };
  add("--prometheus", options.url, "URL", "Prometheus, or a store with its API such as VictoriaMetrics")->required();
  add("--since", options.since, "TIME", "How long ago, or a date and time; UTC unless it has an offset")
      ->capture_default_str();
  add("--until", options.until, "TIME", "Likewise")->capture_default_str();
  add("--by", options.by, "NAME,...", "What a row is")
      ->delimiter(',')
      ->check(CLI::IsMember(std::vector<std::string>(report::grouping_names.begin(), report::grouping_names.end())))
      ->default_str(options.by.front());
  add("--price", options.prices, "[MODEL=]PRICE", "Of a GPU-hour, for cost and waste. May be repeated");
  add("--select", options.selection, "LABEL=VALUE", "Only the scrape targets with this label. May be repeated");
  add("--node-label", options.node_label, "LABEL", "The one that names a node; else node or the like, else instance");
  CLI::Option* format = add("--format", options.format, "", "How to print it")
                            ->check(CLI::IsMember({"table", "csv", "json"}))
                            ->capture_default_str();
  command.add_flag_callback(
             "--json", [&options] { options.format = "json"; }, "The same as --format=json")
      ->excludes(format);
  add_duration(command, "--timeout", options.timeout, 0.1, 3600, "How long one query may take");
  add_access_flags(command, "prometheus", options.access, "Access");
  add("--prometheus.token-file", options.token_file, "PATH",
      "Its first line is a bearer token; else GPUMETER_PROMETHEUS_TOKEN")
      ->group("Access");
}

/// --path.rootfs is also GPUMETER_PATH_ROOTFS. A flag beats its variable.
void add_variables(CLI::App& command) {
  for (CLI::Option* option : command.get_options()) {
    if (option->get_lnames().empty() || option == command.get_help_ptr()) continue;
    option->envname("GPUMETER_" + upper_case(as_identifier(option->get_lnames().front())));
    if (option->get_expected_max() == 1) option->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  }
}

}  // namespace gpumeter::cli

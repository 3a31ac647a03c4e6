#include <fmt/format.h>

#include <ranges>

#include "base/environment.hpp"
#include "base/version.hpp"
#include "checks/doctor/doctor.hpp"
#include "checks/health.hpp"
#include "cli/flags.hpp"
#include "compat/tool.hpp"
#include "export/native/native.hpp"
#include "serve/serve.hpp"
#include "views/status.hpp"
#include "views/top/top.hpp"

namespace gpumeter::cli {
namespace {

constexpr int misuse = 2;

constexpr const char* examples = R"(Examples:
  gpumeter                                    which GPU is free, and who has the others
  gpumeter top --agent node1,node2            watch two hosts
  gpumeter serve                              serve this host's GPUs at localhost:9400/metrics
  gpumeter serve --web.listen-address=:9400   let other hosts scrape them
  gpumeter serve --demo                       try it on eight simulated H100s
  gpumeter as dcgm-exporter -f counters.csv   stand in for another exporter
  gpumeter health                             a verdict and an exit code for schedulers
  gpumeter doctor                             why a reading or an owner is missing
  gpumeter report --prometheus URL --by user  GPU-hours and waste in the last week
  gpumeter release -- nvidia-smi -r           step aside for a reset
  gpumeter record node.yaml                   save what this driver answers
  gpumeter serve --demo=node.yaml             replay that anywhere

Flags follow the command; see `gpumeter COMMAND --help`.)";

std::string tool_names() {
  return fmt::format("{}, gpustat, nv.plugin",
                     fmt::join(compat::tools() | std::views::transform(&compat::Tool::name), ", "));
}

using Run = std::function<int()>;

/// CLI11 would split a word such as [a,b], so each word of a command to run gets this in front while it is parsed.
constexpr char shield = '\0';

/// Each function below adds one command's flags, and returns what runs it once they have been parsed.
Run status_command(CLI::App& command) {
  const auto options = std::make_shared<std::pair<views::FeedOptions, bool>>();
  command.add_flag("--json", options->second, "Print the snapshot as JSON instead");
  add_view_flags(command, options->first, "5s for the driver, and 0.8s for --agent");
  add_agent_flags(command, options->first);
  return [options] { return finish(views::status(options->first, options->second)); };
}

Run top_command(CLI::App& command) {
  const auto options = std::make_shared<views::FeedOptions>();
  add_pcie_flag(command, options->pcie_sample);
  add_view_flags(command, *options, "3s for --agent");
  add_agent_flags(command, *options);
  return [options] { return finish(views::top(*options)); };
}

Run serve_command(CLI::App& command) {
  struct State {
    ServeOptions options;
    std::vector<compat::Flag> dcgm_flags = compat::dcgm_series_flags();
    compat::Settings dcgm_settings;
  };
  const auto state = std::make_shared<State>();
  add_serve_flags(command, state->options);
  add_dcgm_flags(command, state->dcgm_flags, state->dcgm_settings);
  return [state] {
    auto& [options, flags, settings] = *state;
    // Left out, these would drop a password and the pods' labels from a deployment that has only changed its command.
    for (auto [setting, name] : {std::pair{&options.web_config, "DCGM_EXPORTER_WEB_CONFIG_FILE"},
                                 {&options.host.owners.kubelet_socket, "DCGM_POD_RESOURCES_KUBELET_SOCKET"}}) {
      if (options.has_counters() && setting->empty()) *setting = variable(name);
    }
    auto applied = options.has_counters() ? apply_variables(flags, settings, options) : Result<>();
    if (applied) applied = compat::apply_settings(settings, options);
    return applied ? finish(serve(options)) : complain(applied.error(), misuse);
  };
}

Run health_command(CLI::App& command) {
  const auto options = std::make_shared<checks::HealthOptions>();
  options->feed.owners = false;
  command.footer("Exits with 0 for good, 1 for a warning, 2 for failed and 3 for unknown.");
  command.add_flag("--json", options->as_json, "Print the verdicts as JSON instead");
  command.add_flag("--npd", options->for_npd,
                   "Exit as node-problem-detector expects: 1 for failed, 2 for unknown, or else 0");
  add_view_flags(command, options->feed, "10s");
  add_agent_flags(command, options->feed);
  return [options] {
    const auto status = checks::health(*options);
    return status ? options->exit_status(*status)
                  : complain(status.error(), options->exit_status(HealthStatus::unknown));
  };
}

Run doctor_command(CLI::App& command) {
  const auto options = std::make_shared<views::FeedOptions>();
  command.footer("Run it as the agent runs: as its user, and in its container. Exits with 1 if it finds a problem.");
  add_view_flags(command, *options, "10s");
  return [options] {
    const auto well = checks::doctor(*options);
    return well == false ? EXIT_FAILURE : finish(outcome_of(well));
  };
}

Run report_command(CLI::App& command) {
  const auto options = std::make_shared<report::Options>();
  add_report_flags(command, *options);
  return [options] {
    const auto run = report::prepare(*options);
    return run ? finish((*run)()) : complain(run.error(), misuse);
  };
}

Run release_command(CLI::App& command) {
  const auto options = std::make_shared<ReleaseOptions>();
  command
      .add_option("COMMAND", options->command, "After --, what to run meanwhile; without one, it lasts until `resume`")
      ->transform([](const std::string& word) { return word.substr(word.starts_with(shield) ? 1 : 0); });
  command.footer(
      "Examples:\n  gpumeter release -- nvidia-smi -r\n  gpumeter release; modprobe -r nvidia_uvm nvidia; gpumeter "
      "resume");
  add_release_flags(command, *options);
  return [options] { return release(*options); };
}

Run resume_command(CLI::App& command) {
  const auto options = std::make_shared<ReleaseOptions>();
  add_release_flags(command, *options);
  return [options] { return finish(resume(*options)); };
}

Run as_command(CLI::App& command) {
  command
      .footer("Usage: gpumeter as TOOL [FLAGS]. A link to gpumeter with the tool's name does the same.\nTools: " +
              tool_names())
      ->allow_extras();
  return [] { return complain("`as` takes one of " + tool_names(), misuse); };
}

Run record_command(CLI::App& command) {
  const auto options = std::make_shared<RecordOptions>();
  add_record_flags(command, *options);
  return [options] { return finish(record(*options)); };
}

Run metrics_command(CLI::App& /*command*/) {
  return [] {
    fmt::print("{}", native::reference());
    return EXIT_SUCCESS;
  };
}

struct Command {
  const char* name;
  const char* help;
  Run (*prepare)(CLI::App& command);
  int misuse_status = misuse;
};

// clang-format off
constexpr auto commands = std::to_array<Command>({
  {"status", "Show each GPU and its owners in one table; the default", status_command},
  {"top", "Watch GPUs and their processes, full screen", top_command},
  {"serve", "Serve metrics to Prometheus, a live page, and a snapshot as JSON", serve_command},
  // A mistyped flag must not read as a failed GPU, and drain a cluster.
  {"health", "Give a verdict on each GPU, and an exit code for schedulers", health_command, static_cast<int>(HealthStatus::unknown)},
  {"doctor", "Explain each missing reading and owner source, with the fix", doctor_command},
  {"report", "Add up GPU-hours, energy, cost and waste per owner, from Prometheus", report_command},
  {"release", "Make the running agent let go of the driver, as for a reset", release_command},
  {"resume", "Make it take the driver back", resume_command},
  {"as", "Stand in for another tool, such as dcgm-exporter or gpustat, with its flags", as_command},
  {"record", "Save what the driver answers, as a scenario for --demo", record_command},
  {"metrics", "List every metric with its meaning, as Markdown", metrics_command},
});
// clang-format on

Run exit_with(int status) {
  return [status] { return status; };
}

Run parse(CLI::App& app, std::span<const std::string> words, Run run, int misuse_status) try {
  app.parse(std::vector(words.rbegin(), words.rend()));
  return run;
} catch (const CLI::Success& request) {
  return exit_with(app.exit(request));
} catch (const CLI::ParseError& error) {
  return exit_with(complain(fmt::format("{} (see `{} --help`)", error.what(), app.get_name()), misuse_status));
}

}  // namespace

Run parse_command(std::vector<std::string> words) {
  const bool general = !words.empty() && (words[0] == "-h" || words[0] == "--help" || words[0] == "--version");
  if (words.empty() || (words[0].starts_with('-') && !general)) words.insert(words.begin(), "status");
  const auto* chosen = std::ranges::find_if(commands, [&](const Command& command) { return words[0] == command.name; });
  if (chosen != commands.end()) {
    CLI::App app(chosen->help, fmt::format("gpumeter {}", chosen->name));
    Run run = chosen->prepare(app);
    add_variables(app);
    const auto dashes = app.get_option_no_throw("COMMAND") != nullptr ? std::ranges::find(words, "--") : words.end();
    if (dashes != words.end())
      std::for_each(dashes + 1, words.end(), [](std::string& word) { word.insert(0, 1, shield); });
    return parse(app, std::span(words).subspan(1), std::move(run), chosen->misuse_status);
  }
  CLI::App app("gpumeter says what every NVIDIA GPU is doing, and for whom.", "gpumeter");
  app.set_version_flag("--version", fmt::format("gpumeter {}", version));
  app.footer(examples)->require_subcommand(0, 1);
  for (const Command& command : commands) app.add_subcommand(command.name, command.help);
  return parse(app, words, exit_with(misuse), misuse);
}

}  // namespace gpumeter::cli

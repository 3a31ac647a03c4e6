#include <fmt/format.h>
#include <malloc.h>
#include <sys/prctl.h>

#include <algorithm>
#include <csignal>
#include <ranges>

#include "base/log.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/flags.hpp"
#include "compat/gpustat/gpustat.hpp"
#include "export/native/native.hpp"
#include "probe/main.hpp"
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
  gpumeter record node.yaml                   save what this driver answers
  gpumeter serve --demo=node.yaml             replay that anywhere

Flags follow the command; see `gpumeter COMMAND --help`.)";

int complain(std::string_view message, int status) {
  fmt::print(stderr, "gpumeter: {}\n", printable(message));
  return status;
}

int finish(const Result<>& result) { return result ? EXIT_SUCCESS : complain(result.error(), EXIT_FAILURE); }

std::string tool_names() {
  return fmt::format("{}, gpustat", fmt::join(compat::tools() | std::views::transform(&compat::Tool::name), ", "));
}

/// gpumeter's flags among a replaced tool's, and its variables.
template <class Options>
Result<> read_own_flags(const std::vector<std::string>& words, void (*add_flags)(CLI::App&, Options&),
                        Options& options) try {
  CLI::App own;
  add_flags(own, options);
  add_variables(own);
  own.parse(std::vector(words.rbegin(), words.rend()));
  return {};
} catch (const CLI::ParseError& error) {
  return std::unexpected(error.what());
}

Result<HostOptions> read_host(const std::vector<std::string>& words) {
  HostOptions host;
  const auto read = read_own_flags(words, add_host_flags, host);
  return read ? Result<HostOptions>(host) : std::unexpected(read.error());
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
  if (const auto read = read_own_flags(arguments->others, add_serve_flags, options); !read)
    return failure("{} (see `gpumeter as {} --help`)", read.error(), tool.name);
  if (auto done = compat::apply_settings(arguments->settings, options); !done) return done;
  return serve(options);
}

/// The flags' definitions take more memory than the agent, so they are gone by the time that a command runs.
std::function<int()> parse_command(std::vector<std::string> words) {
  CLI::App app("gpumeter says what every NVIDIA GPU is doing, and for whom.", "gpumeter");
  app.set_version_flag("--version", fmt::format("gpumeter {}", version));
  app.footer(examples);
  app.require_subcommand(0, 1);
  const auto exit_with = [](int status) { return [status] { return status; }; };

  views::FeedOptions view_options;
  bool as_json = false;
  CLI::App& status_command = *app.add_subcommand("status", "Show each GPU and its owners in one table; the default");
  status_command.add_flag("--json", as_json, "Print the snapshot as JSON instead");
  add_view_flags(status_command, view_options);
  CLI::App& top_command = *app.add_subcommand("top", "Watch GPUs and their processes, full screen");
  add_pcie_flag(top_command, view_options.pcie_sample);
  add_view_flags(top_command, view_options);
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
  for (CLI::App* command : {&status_command, &top_command, &serve_command, &record_command}) add_variables(*command);

  try {
    const bool general = !words.empty() && (words[0] == "-h" || words[0] == "--help" || words[0] == "--version");
    if (words.empty() || (words[0].starts_with('-') && !general)) words.insert(words.begin(), "status");
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    return exit_with(app.exit(request));
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    return exit_with(complain(fmt::format("{} (see `gpumeter {}--help`)", error.what(),
                                          chosen.empty() ? "" : chosen.front()->get_name() + " "),
                              misuse));
  }

  if (as_command) return exit_with(complain("`as` takes one of " + tool_names(), misuse));
  if (status_command) return [view_options, as_json] { return finish(views::status(view_options, as_json)); };
  if (top_command) return [view_options] { return finish(views::top(view_options)); };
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

int run(const std::vector<std::string>& words) {
  const bool as = words.size() >= 2 && words[0] == "as";
  const std::string_view name = as ? std::string_view(words[1]) : program_invocation_short_name;
  const auto rest = std::span(words).subspan(as ? 2 : 0);
  if (name == "gpustat") return compat::gpustat(rest, read_host);
  if (const auto* tool = compat::find_tool(name)) return finish(run_as(*tool, rest));
  return parse_command(words)();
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
  const int status = gpumeter::cli::run({argv + std::min(argc, 1), argv + argc});
  // A source's thread may still be running, or stuck, so nothing that it uses is torn down.
  std::_Exit(std::fflush(stdout) == 0 ? status : EXIT_FAILURE);
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "gpumeter: %s\n", error.what()));
  return EXIT_FAILURE;
}

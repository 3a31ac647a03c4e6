#include <fmt/format.h>
#include <malloc.h>
#include <sys/prctl.h>

#include <algorithm>
#include <csignal>

#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/flags.hpp"
#include "compat/gpustat/gpustat.hpp"
#include "compat/netdata/plugin.hpp"
#include "probe/main.hpp"
#include "serve/serve.hpp"

namespace gpumeter::cli {
namespace {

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

int run(const std::vector<std::string>& words) {
  const bool as = words.size() >= 2 && words[0] == "as";
  const std::string_view name = as ? std::string_view(words[1]) : program_invocation_short_name;
  const auto rest = std::span(words).subspan(as ? 2 : 0);
  if (name == "gpustat") return compat::gpustat(rest, read_host);
  if (name == "nv.plugin") return finish(compat::nv_plugin(rest, read_host));
  if (const auto* tool = compat::find_tool(name)) return finish(run_as(*tool, rest));
  return parse_command(words)();
}

}  // namespace
}  // namespace gpumeter::cli

int main(int argc, char** argv) try {
  // An arena or a huge page for each thread would cost more memory than all the rest.
  mallopt(M_ARENA_MAX, 1);  // NOLINT(concurrency-mt-unsafe): no threads yet
  // Large blocks go back to the kernel when they are freed. Left to itself, glibc would learn to keep them.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);  // NOLINT(concurrency-mt-unsafe): likewise
  mallopt(M_TRIM_THRESHOLD, 2 << 20);  // NOLINT(concurrency-mt-unsafe): likewise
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

#include "compat/gpustat/gpustat.hpp"

#include <sys/signalfd.h>

#include <csignal>

#include "base/environment.hpp"
#include "base/output.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "compat/gpustat/reporter.hpp"

namespace gpumeter::compat {
namespace as_gpustat {
namespace {

constexpr int misuse = 2;
constexpr int killed_by = 128;  ///< plus the signal, as a shell reports it

void say(std::string_view message) { fmt::print(stderr, "gpustat: {}\n", printable(message)); }

int complain(std::string_view message, int status = EXIT_FAILURE) {
  say(message);
  return status;
}

bool has_screen() {
  const std::string kind = variable("TERM");
  return isatty(STDOUT_FILENO) == 1 && !kind.empty() && kind != "dumb";
}

bool wants_colour(const Options& options) {
  const bool forced = !variable("FORCE_COLOR").empty() || !variable("CLICOLOR_FORCE").empty();
  return options.colour.value_or(variable("NO_COLOR").empty() && (forced || has_screen()));
}

/// Returns the exit status.
Result<int> print(std::string_view text, int stop_fd = -1) {
  const int error = write_output(text, stop_fd);
  if (error == 0) return EXIT_SUCCESS;
  return error == EPIPE ? Result<int>(killed_by + SIGPIPE) : failure("cannot write: {}", errno_text(error));
}

/// The terminal's second screen, for as long as this lasts. Into a pipe, frames simply follow each other.
class Screen {
 public:
  explicit Screen(int stop_fd) : stop_fd_(stop_fd) { send("\x1b[?1049h"); }
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen() { send("\x1b[?1049l"); }

  Result<int> show(const Report& report, const Options& options) const {
    const std::string table = table_of(report, options, wants_colour(options), is_real_ ? "\x1b[K\n" : "\n");
    return print(is_real_ ? "\x1b[H" + table + "\x1b[J" : table, stop_fd_);
  }

 private:
  void send(std::string_view sequence) const {
    if (is_real_) static_cast<void>(write_output(sequence, -1));
  }

  int stop_fd_;
  bool is_real_ = has_screen();
};

void explain_gaps(const Report& report, const Options& options) {
  if (options.debug) std::ranges::for_each(report.gaps, say);
}

Result<int> show_once(Host host, const Options& options, std::vector<unsigned> indexes) {
  Reporter reporter(std::move(host), options, std::move(indexes));
  const auto next = reporter.next();
  // Either is said before the driver is let go of, which can take a while.
  if (!next) return complain(next.error());
  const Report& report = **next;
  explain_gaps(report, options);
  return print(options.json ? json_of(report) : table_of(report, options, wants_colour(options), "\n"));
}

Result<int> watch(Host host, const Options& options, std::vector<unsigned> indexes) {
  const Fd signals = signal_fd({SIGINT, SIGTERM, SIGHUP, SIGQUIT});
  Reporter reporter(std::move(host), options, std::move(indexes), signals.get());
  const Screen screen(signals.get());
  while (true) {
    const auto next = reporter.next();
    if (!next) return std::unexpected(next.error());
    if (!*next) break;
    if (auto shown = screen.show(**next, options); shown != EXIT_SUCCESS) return shown;
    explain_gaps(**next, options);
  }
  signalfd_siginfo received{};
  const bool by_hand = read(signals.get(), &received, sizeof received) < 0 || received.ssi_signo == SIGINT;
  return by_hand ? EXIT_SUCCESS : killed_by + static_cast<int>(received.ssi_signo);
}

Result<int> run(std::span<const std::string> words, const HostReader& read_host) {
  const auto misused = [](std::string_view why) { return complain(fmt::format("{} (see --help)", why), misuse); };
  const auto options = read_options(words);
  if (!options) return misused(options.error());
  if (options->request == Options::Request::help) return print(help());
  if (options->request == Options::Request::version)
    return print(fmt::format("gpustat 1.1.1 (gpumeter {})\n", version));
  const auto host_options = read_host(options->others);
  if (!host_options) return misused(host_options.error());

  if (options->json && options->interval > 0) return failure("--json and --interval exclude each other");
  auto indexes = chosen_indexes(*options);
  if (!indexes) return std::unexpected(indexes.error());
  auto host = choose_host(*host_options);
  if (!host) return std::unexpected(host.error());
  allow_all_descriptors();
  return (options->interval > 0 ? watch : show_once)(std::move(*host), *options, std::move(*indexes));
}

}  // namespace
}  // namespace as_gpustat

int gpustat(std::span<const std::string> words, const HostReader& read_host) {
  const auto status = as_gpustat::run(words, read_host);
  return status ? *status : as_gpustat::complain(status.error());
}

}  // namespace gpumeter::compat

#include "report/report.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <future>

#include "base/text.hpp"
#include "report/output.hpp"
#include "report/prices.hpp"
#include "report/reader.hpp"

namespace gpumeter::report {
namespace {

/// A GPU's accounts depend on no other's, so a fleet of any size is read a few at a time.
constexpr std::size_t gpus_at_once = 64;
constexpr std::size_t queries_at_once = 4;

Result<net::Server> server_of(const Options& options) {
  const auto address = net::parse_url(options.url);
  if (!address) return failure("--prometheus: {}", address.error());
  if (address->path_prefix.contains('?')) return failure("--prometheus: the URL takes no query");
  auto server = views::read_credentials(options.access, "prometheus");
  if (!server) return server;
  const auto token = views::read_secret(options.token_file, "GPUMETER_PROMETHEUS_TOKEN");
  if (!token) return std::unexpected(token.error());
  server->bearer_token = trim(*token);
  if (!std::ranges::all_of(server->bearer_token, [](unsigned char c) { return std::isgraph(c) != 0; }))
    return failure("a token has no spaces, and only ASCII; leave out the word Bearer");
  if (!server->bearer_token.empty() && !server->user.empty()) return failure("give a token or a password, not both");
  if (server->tls && !address->tls) return failure("certificates need a URL that starts with https://");
  if (!server->tls) server->tls = address->tls;
  server->address = address->address;
  server->path_prefix = address->path_prefix.substr(0, address->path_prefix.find_last_not_of('/') + 1);
  return server;
}

Result<std::string> matchers_of(const std::vector<std::string>& selection) {
  std::string matchers;
  for (const std::string& text : selection) {
    const auto [label, value] = cut(text, "=");
    if (!text.contains('=') || label.empty() || as_identifier(label) != label || std::isdigit(label.front()) != 0)
      return failure("--select: `{}` is not LABEL=VALUE", text);
    matchers += fmt::format(",{}={}", label, promql_string(value));
  }
  return matchers;
}

/// One line on a terminal, which is wiped at the end.
class Progress {
 public:
  Progress() { show("Finding GPUs"); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { wipe(); }

  void show(const std::string& text) const {
    wipe();
    if (on_terminal_) static_cast<void>(std::fputs(text.c_str(), stderr));
  }

 private:
  void wipe() const {
    if (on_terminal_) static_cast<void>(std::fputs("\r\x1b[K", stderr));
  }

  bool on_terminal_ = isatty(STDERR_FILENO) == 1;
};

Result<std::vector<Usage>> read_usage(Store& store, const Scope& scope, std::span<const FleetGpu> gpus) {
  const auto histories = read_histories(store, scope, gpus);
  if (!histories) return std::unexpected(histories.error());
  std::vector<Usage> all;
  for (const History& history : *histories) all.push_back(usage_of(history, scope.period, scope.now));
  return all;
}

class Compiler {
 public:
  Compiler(const net::Server& server, Seconds timeout, Scope scope, const Grouping& grouping, Prices prices)
      : store_(server, timeout),
        server_name_(server.address.text()),
        scope_(std::move(scope)),
        prices_(std::move(prices)),
        report_{scope_.period, grouping, !prices_.empty()} {}

  Result<Report> compile() && {
    const auto gpus = find_gpus(store_, scope_);
    if (!gpus) return failure("{}: {}", server_name_, gpus.error());
    if (const auto done = add_all(*gpus); !done) return std::unexpected(done.error());
    if (report_.bill.rows.empty()) {
      return failure("{} has no {} from {} to {}{}", server_name_, family::held, time_text(scope_.period.from),
                     time_text(scope_.period.to), scope_.matchers.empty() ? "" : " that --select matches");
    }
    add_warnings(*gpus);
    return std::move(report_);
  }

 private:
  /// Batches are added in order, so that the sums come out the same each time.
  Result<> add_all(std::span<const FleetGpu> gpus) {
    const auto batch_at = [&](std::size_t first) {
      return gpus.subspan(first, std::min(gpus_at_once, gpus.size() - first));
    };
    std::deque<std::future<Result<std::vector<Usage>>>> running;
    for (std::size_t done = 0, started = 0; done < gpus.size(); running.pop_front()) {
      progress_.show(fmt::format("Read {} of {} GPUs", done, gpus.size()));
      for (; started < gpus.size() && running.size() < queries_at_once; started += gpus_at_once)
        running.push_back(std::async(std::launch::async, read_usage, std::ref(store_), scope_, batch_at(started)));
      const auto batch = running.front().get();
      if (!batch) return failure("{}: {}", server_name_, batch.error());
      for (const Usage& usage : *batch) {
        if (auto added = add(gpus[done++], usage); !added) return added;
      }
    }
    return {};
  }

  Result<> add(const FleetGpu& gpu, const Usage& usage) {
    if (!usage.seen) return {};
    const auto price = prices_.of(gpu.model);
    if (!price) return std::unexpected(price.error());
    models_.insert(gpu.model);
    report_.bill.add(usage, report_.grouping, *price);
    return {};
  }

  void add_warnings(std::span<const FleetGpu> gpus) {
    std::vector<std::string>& warnings = report_.warnings = warnings_about(report_.bill, scope_.period);
    const auto lacks_label = [&](const FleetGpu& gpu) {
      return std::ranges::none_of(gpu.target_labels,
                                  [&](const auto& label) { return label.first == scope_.node_label; });
    };
    if (const auto unlabelled = std::ranges::count_if(gpus, lacks_label); !scope_.node_label.empty() && unlabelled > 0)
      warnings.push_back(fmt::format("--node-label: there is no `{}` on {}", scope_.node_label,
                                     counted(static_cast<std::size_t>(unlabelled), "GPU")));
    for (const std::string& warning : store_.warnings())
      warnings.push_back(fmt::format("{} warns that its answer may be incomplete: {}", server_name_, warning));
    for (const std::string& model : prices_.unused(models_))
      warnings.push_back(
          fmt::format("the price for `{}` fits none of the models: {}", model, fmt::join(models_, ", ")));
    for (const std::string& model : models_) {
      if (!prices_.empty() && !*prices_.of(model))
        warnings.push_back(fmt::format("{} has no price, so the rows that include it have no cost",
                                       model.empty() ? "a GPU without gpu_info" : model));
    }
    if (models_.contains("") && prices_.names_models() && *prices_.of(""))
      warnings.emplace_back("a GPU without gpu_info has no known model, and is charged the general price");
  }

  Store store_;
  std::string server_name_;
  Scope scope_;
  Prices prices_;
  Report report_;
  std::set<std::string> models_;
  Progress progress_;
};

Result<> print(const Report& report, std::string_view format) {
  const std::string text = format == "json"  ? as_json(report)
                           : format == "csv" ? as_csv(report)
                                             : as_table(report, views::Terminal::detect());
  // A bill that a full disk has cut short must not pass for a whole one.
  if (const int error = views::show_now(text); error != 0)
    return failure("cannot write the report: {}", errno_text(error));
  for (const std::string& warning : report.warnings) fmt::print(stderr, "gpumeter: warning: {}\n", printable(warning));
  return {};
}

}  // namespace

Result<std::function<Result<>()>> prepare(const Options& options) {
  const Seconds now = wall_now();
  const auto period = parse_period(options.since, options.until, now);
  if (!period) return std::unexpected(period.error());
  const auto prices = Prices::parse(options.prices);
  if (!prices) return std::unexpected(prices.error());
  const auto matchers = matchers_of(options.selection);
  if (!matchers) return std::unexpected(matchers.error());
  const auto server = server_of(options);
  if (!server) return std::unexpected(server.error());
  const Grouping grouping(options.by);
  const Scope scope{*period, now, *matchers, options.node_label, grouping.needs_details()};
  return [=]() -> Result<> {
    const auto report = Compiler(*server, options.timeout, scope, grouping, *prices).compile();
    return report ? print(*report, options.format) : std::unexpected(report.error());
  };
}

}  // namespace gpumeter::report

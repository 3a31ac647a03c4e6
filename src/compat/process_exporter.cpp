#include "base/text.hpp"
#include "compat/arguments.hpp"

namespace gpumeter::compat {
namespace {

void set_defaults(ServeOptions& options) {
  options.metrics = {"process-exporter"};
  options.addresses = {"0.0.0.0:9401"};
  options.site.pages = {{"/metrics", Site::Page::metrics}, {"/", Site::Page::metrics}};
  options.site.elsewhere = Site::Page::missing;
  options.host.mounted_procfs = "/host/proc";
}

Result<> set_port(ServeOptions& options, const std::string& text) {
  const auto port = parse_number<unsigned short>(trim(text));
  return port ? set_address(options, fmt::format("0.0.0.0:{}", *port)) : failure("write a port's number");
}

Result<> set_procfs(ServeOptions& options, const std::string& path) {
  options.host.mounted_procfs = path;
  return {};
}

/// The original reads the driver at each scrape if its cache is off. Once a second is as fresh as the driver's figures.
Result<> set_cache_time(ServeOptions& options, const std::string& text) {
  auto done = interval_in(1)(options, text);
  if (parse_number<double>(trim(text)) == 0.0) options.interval = 1;
  return done;
}

/// A share is the mean since the last sample, so no share is older than the interval.
Result<> set_window(ServeOptions& options, const std::string& text) {
  const Seconds before = options.interval;
  auto done = interval_in(0.001)(options, text);
  options.interval = std::min(options.interval, before);
  return done;
}

std::vector<Flag> flags() {
  return {
      {"", "NVIDIA_PROCESS_EXPORTER_PORT", "", "The port; 9401 by default", set_port},
      {"", "HOST_PROC", "", "The host's /proc, if it is there; /host/proc by default", set_procfs},
      {"", "METRIC_CACHE_TTL_SECONDS", "", "Time between samples; 5 by default", set_cache_time},
      {"", "NVML_PROCESS_SAMPLE_WINDOW_MS", "", "Sample at least this often", set_window},
      {"", "POD_CACHE_TTL_SECONDS", "", "", {}},
  };
}

}  // namespace

constexpr Tool process_exporter{"process-exporter",
                                "Serves GPU load and memory per process and namespace. $NODE_NAME is the label `node`.",
                                set_defaults, flags};

}  // namespace gpumeter::compat

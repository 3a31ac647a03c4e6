#include "compat/arguments.hpp"

namespace gpumeter::compat {
namespace {

Result<> set_path(ServeOptions& options, const std::string& path) {
  if (!path.starts_with('/')) return failure("a path starts with /");
  options.site.pages = {{path, Site::Page::metrics}};
  return {};
}

void set_defaults(ServeOptions& options) {
  options.metrics = {"nvidia-exporter"};
  options.addresses = {":9401"};
  options.site.pages = {{"/metrics", Site::Page::metrics}};
  options.site.elsewhere = Site::Page::links;
}

std::vector<Flag> flags() {
  return {
      {"web.listen-address", "", "HOST:PORT", "Where to listen; :9401 by default", set_address},
      {"web.telemetry-path", "", "PATH", "Where the metrics are; /metrics by default", set_path},
  };
}

}  // namespace

constexpr Tool nvidia_exporter{
    "nvidia-exporter", "Serves the metrics of BugRoger's nvidia-exporter. It samples every 5 s.", set_defaults, flags};

}  // namespace gpumeter::compat

#include "compat/tool.hpp"

namespace gpumeter::compat {
namespace {

void set_defaults(ServeOptions& options) {
  options.metrics = {"nvlink-exporter"};
  options.addresses = {":8001"};
  options.site.pages = {};
  options.site.elsewhere = Site::Page::metrics;
}

}  // namespace

constexpr Tool nvlink_exporter{"nvlink-exporter",
                               "Serves the metrics of prometheus_nvlink_exporter on port 8001. It samples every 5 s.",
                               set_defaults, [] { return std::vector<Flag>(); }};

}  // namespace gpumeter::compat

#include "serve/outputs.hpp"

#include "base/environment.hpp"
#include "base/text.hpp"
#include "export/dcgm/dcgm.hpp"
#include "export/native/native.hpp"
#include "export/others/others.hpp"

namespace gpumeter {

namespace {

std::string node_name(const ServeOptions& options) {
  const std::string& named = options.host.owners.node_name;
  return valid_utf8(named.empty() ? variable("NODE_NAME") : named);
}

}  // namespace

Outputs make_outputs(const ServeOptions& options, const dcgm::Counters& counters, Needs of_pushes) {
  const std::string node = node_name(options);
  Outputs outputs{{}, std::move(of_pushes)};
  Vocabularies& list = outputs.vocabularies;
  if (options.serves("native")) list.push_back(native::make_vocabulary(options.most_process_series()));
  if (options.has_counters()) {
    dcgm::Options chosen = options.dcgm;
    chosen.tkestack = options.serves("tkestack");
    chosen.host = node;
    list.push_back(dcgm::make_vocabulary(std::move(chosen), counters));
  }
  if (options.serves("nvidia-exporter")) list.push_back(others::nvidia_exporter());
  if (options.serves("process-exporter")) list.push_back(others::process_exporter(node));
  if (options.serves("nvlink-exporter")) list.push_back(others::nvlink_exporter());

  for (const auto& vocabulary : list) vocabulary->add_needs(outputs.needs);
  // The JSON API has all that the native vocabulary has.
  const bool has_json = !options.site.path_of(Site::Page::snapshot).empty();
  if (has_json && !options.serves("native")) native::make_vocabulary(0)->add_needs(outputs.needs);
  outputs.needs.history = has_json;
  if (options.pcie_sample) outputs.needs.readings.add(Reading::pcie_spot_throughput);
  return outputs;
}

Result<Pushes> make_pushes(const ServeOptions& options) {
  const push::SeriesLimits limits{options.most_processes, options.most_process_series()};
  std::array wanted{options.dogstatsd.url ? push::to_dogstatsd(options.dogstatsd, limits) : nullptr,
                    options.otlp.url ? push::to_otlp(options.otlp, limits, node_name(options)) : nullptr};
  Pushes pushes;
  for (auto& destination : wanted) {
    if (!destination) return std::unexpected(destination.error());
    if (!*destination) continue;
    (*destination)->add_needs(pushes.needs);
    pushes.destinations.push_back(std::move(*destination));
  }
  return pushes;
}

}  // namespace gpumeter

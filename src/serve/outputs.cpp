#include "serve/outputs.hpp"

#include "base/environment.hpp"
#include "base/text.hpp"
#include "export/dcgm/dcgm.hpp"
#include "export/native/native.hpp"
#include "export/others/others.hpp"

namespace gpumeter {

Outputs make_outputs(const ServeOptions& options, const dcgm::Counters& counters) {
  const std::string& named = options.host.owners.node_name;
  const std::string node = valid_utf8(named.empty() ? variable("NODE_NAME") : named);
  Outputs outputs;
  Vocabularies& list = outputs.vocabularies;
  if (options.serves("native")) list.push_back(native::make_vocabulary(options.processes ? options.most_processes : 0));
  if (options.has_counters()) {
    dcgm::Options chosen = options.dcgm;
    chosen.fork = options.serves("tkestack");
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

}  // namespace gpumeter

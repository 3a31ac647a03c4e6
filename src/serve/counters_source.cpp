#include "serve/counters_source.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <ranges>

#include "base/text.hpp"
#include "owners/kubernetes/api.hpp"

namespace gpumeter {
namespace {

constexpr std::string_view default_path = "/etc/dcgm-exporter/default-counters.csv";

/// The original images have these files, and the Helm chart and the GPU Operator name them.
std::string_view shipped_as(std::string_view path, bool tkestack) {
  if (path == default_path) return tkestack ? "tkestack" : "default";
  if (path == "/etc/dcgm-exporter/dcp-metrics-included.csv") return tkestack ? "tkestack-dcp" : "default";
  return path == "/etc/dcgm-exporter/1.x-compatibility-metrics.csv" ? "1.x" : "";
}

Result<std::string> built_in_text(std::string_view name) {
  const auto lists = dcgm::built_in_counters();
  const auto found = std::ranges::find(lists, name, &dcgm::BuiltInCounters::name);
  if (found != lists.end()) return std::string(found->text);
  return failure("builtin:{}: the built-in lists are {}", name,
                 fmt::join(lists | std::views::transform(&dcgm::BuiltInCounters::name), ", "));
}

}  // namespace

CountersSource::CountersSource(const ServeOptions& options, const AgentConfig& config)
    : choice_(options.counters), kubernetes_(config.for_owners()) {
  if (!choice_.map_name.empty()) return;
  std::string_view path = choice_.file.empty() ? default_path : choice_.file;
  if (consume(path, "builtin:")) {
    built_in_ = path.empty() ? "default" : path;
    return;
  }
  built_in_ = shipped_as(path, options.serves("tkestack"));
  // Such a file is mounted into our own container, so our own root counts as well as the host's.
  if (!built_in_.empty()) paths_.push_back(under(config.paths.rootfs, path));
  paths_.emplace_back(path);
}

std::string CountersSource::stamp() const {
  std::string stamps;
  for (const std::string& path : paths_) {
    struct stat file{};
    stat(path.c_str(), &file);
    stamps += fmt::format("{} {} {}.{} ", file.st_ino, file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
  }
  return stamps;
}

Result<std::string> CountersSource::read() {
  if (!choice_.map_name.empty()) {
    origin_ = fmt::format("ConfigMap {}/{}", choice_.map_namespace, choice_.map_name);
    auto text = owners::kubernetes::read_config_map(kubernetes_, choice_.map_namespace, choice_.map_name, "metrics");
    return text ? text : failure("{}: {}", origin_, text.error());
  }
  for (const std::string& path : paths_) {
    origin_ = path;
    auto text = read_file(path, dcgm::largest_counters_file);
    // Once there has been a file, its absence is a fault and no reason to serve other fields.
    if (text) built_in_.clear();
    if (text) return std::move(*text);
    const bool may_go_on = text.error().code == ENOENT && (&path != &paths_.back() || !built_in_.empty());
    if (!may_go_on) return std::unexpected(text.error().message);
  }
  origin_ = "builtin:" + built_in_;
  return built_in_text(built_in_);
}

Result<dcgm::Counters> CountersSource::load() {
  loaded_stamp_ = stamp();
  const auto text = read();
  return text ? dcgm::parse_counters(*text, origin_) : std::unexpected(text.error());
}

}  // namespace gpumeter

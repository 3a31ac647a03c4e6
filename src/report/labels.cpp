#include "report/labels.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace gpumeter::report {
namespace {

/// Unless a scrape honours the agent's labels, Prometheus puts this before each that the target has too.
constexpr std::string_view displaced = "exported_";

/// For a label that the agent certainly gave.
std::string own(const Labels& labels, std::string_view name) {
  const std::string_view moved = label_of(labels, std::string(displaced).append(name));
  return std::string(moved.empty() ? label_of(labels, name) : moved);
}

/// For one that it may have left out, so that the target's shows through.
std::string own_if_any(const Labels& labels, std::string_view name, const FleetGpu& gpu) {
  std::string value = own(labels, name);
  const bool moved = labels.contains(std::string(displaced).append(name));
  return !moved && gpu.target_labels.contains({std::string(name), value}) ? "" : value;
}

/// A pod whose name is not known is served under its uid, and without a namespace.
bool is_pod_uid(std::string_view name) {
  return (name.size() == 32 || name.size() == 36) && name.find_first_not_of("0123456789abcdef-") == std::string::npos;
}

/// A kind from a later version still has its time counted, as `other`.
OwnerKind kind_of(std::string_view name) {
  auto kind = OwnerKind::pod;
  while (kind != OwnerKind::other && name_of(kind) != name) kind = static_cast<OwnerKind>(std::to_underlying(kind) + 1);
  return kind;
}

OwnerName owner_of(const Labels& labels, const FleetGpu& gpu) {
  using enum OwnerKind;
  OwnerName name{kind_of(own(labels, "kind"))};
  if (name.kind == pod) {
    name.pod = own(labels, "pod");
    name.pod_namespace = is_pod_uid(name.pod) ? own_if_any(labels, "namespace", gpu) : own(labels, "namespace");
  }
  if (name.kind == pod || name.kind == container) name.container = own(labels, "container");
  if (name.kind == slurm_job) name.slurm_job = own(labels, "slurm_job");
  if (name.kind == slurm_job || name.kind == user) name.user = own(labels, "user");
  if (name.kind == service) {
    name.unit = own(labels, "unit");
    name.user = own_if_any(labels, "user", gpu);
  }
  return name;
}

std::shared_ptr<const OwnerDetails> details_of(const Labels& labels, const FleetGpu& gpu) {
  const OwnerDetails details{.account = own_if_any(labels, "account", gpu),
                             .controller_kind = own_if_any(labels, "owner_kind", gpu),
                             .controller_name = own_if_any(labels, "owner_name", gpu)};
  return details == OwnerDetails{} ? nullptr : std::make_shared<const OwnerDetails>(details);
}

/// The same for all of an account's families from one target.
std::string target_of(const Labels& labels) {
  constexpr auto others = std::to_array<std::string_view>(
      {"gpu", "gpu_instance", "kind", "image", "account", "pod_uid", "owner_kind", "owner_name"});
  std::string target;
  for (const auto& [key, value] : labels) {
    std::string_view name = key;
    consume(name, displaced);
    if (!name.starts_with("__") && !name.starts_with("label_") && !std::ranges::contains(others, name))
      target.append(key).append(1, '\0').append(value).append(1, '\0');
  }
  return target;
}

std::string node_of(const Labels& labels, std::string_view node_label) {
  if (!node_label.empty()) return std::string(label_of(labels, node_label));
  for (const char* name : {"node", "nodename", "node_name", "kubernetes_node", "hostname", "host"}) {
    if (const std::string_view node = label_of(labels, name); !node.empty()) return std::string(node);
  }
  const std::string_view instance = label_of(labels, "instance");
  const auto address = net::parse_host_port(instance);
  return address ? address->host : std::string(instance);
}

}  // namespace

std::string_view label_of(const Labels& labels, std::string_view name) {
  const auto found = labels.find(name);
  return found != labels.end() ? std::string_view(found->second) : std::string_view();
}

void describe(FleetGpu& gpu, const Labels& labels) {
  if (label_of(labels, "__name__") != family::gpu_info) return gpu.target_labels.insert(labels.begin(), labels.end());
  if (std::string model = own(labels, "name"); !model.empty()) gpu.model = std::move(model);
}

void enter(History& history, const Series& series, const FleetGpu& gpu, std::string_view node_label) {
  const Labels& labels = series.labels;
  const std::string_view name = label_of(labels, "__name__");
  const auto details = name == family::info ? details_of(labels, gpu) : nullptr;
  if (series.samples.empty() || (name == family::info && !details)) return;
  const auto member = name == family::held     ? &Point::held
                      : name == family::busy   ? &Point::busy
                      : name == family::joules ? &Point::joules
                                               : &Point::started_at;
  Track& track = history[{owner_of(labels, gpu), own(labels, "gpu_instance")}][target_of(labels)];
  track.node = node_of(labels, node_label);
  for (const auto& [time, value] : series.samples) {
    if (details) {
      track.points[time].details = details;
    } else {
      track.points[time].*member = value;
    }
  }
}

}  // namespace gpumeter::report

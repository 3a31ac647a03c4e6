// NVIDIA's dcgm-exporter, and tkestack's fork of it, which has five of its flags.

#include <re2/re2.h>

#include "base/text.hpp"
#include "compat/arguments.hpp"

namespace gpumeter::compat {
namespace {

using Page = Site::Page;
using Dcgm = dcgm::Options;

/// Most variables are the flag's name after DCGM_EXPORTER_.
Flag flag(std::string_view names, std::string_view value, std::string_view help, Setter set,
          std::string variable = "") {
  Flag made{names, std::move(variable), value, help, std::move(set)};
  if (made.variable.empty()) made.variable = "DCGM_EXPORTER_" + upper_case(as_identifier(made.name()));
  return made;
}

Flag ignored(std::string_view names, std::string_view value, std::string variable = "") {
  return flag(names, value, "", {}, std::move(variable));
}

Setter when_on(std::function<Result<>(ServeOptions&, bool)> set) {
  return [set = std::move(set)](ServeOptions& options, const std::string& text) {
    const auto on = to_switch(text);
    return on ? set(options, *on) : outcome_of(on);
  };
}

Setter switches(bool Dcgm::* member) {
  return when_on([member](ServeOptions& options, bool on) {
    options.dcgm.*member = on;
    return Result<>();
  });
}

template <class Choose>
Setter text_in(Choose choose) {
  return [choose](ServeOptions& options, const std::string& text) {
    choose(options) = text;
    return Result<>();
  };
}

Setter window(Seconds Dcgm::* member) {
  return [member](ServeOptions& options, const std::string& text) {
    const auto milliseconds = to_positive(text);
    if (milliseconds) options.dcgm.*member = static_cast<double>(*milliseconds) / 1000;
    return outcome_of(milliseconds);
  };
}

Setter job_limit(std::size_t JobFileFolder::* member) {
  return [member](ServeOptions& options, const std::string& text) {
    const auto limit = to_positive(text);
    if (limit) options.dcgm.job_folder.*member = *limit;
    return outcome_of(limit);
  };
}

Result<> set_config_map(ServeOptions& options, const std::string& text) {
  const auto [map_namespace, name] = cut(text == "none" ? "" : std::string_view(text), ":");
  if (map_namespace.empty() != name.empty() || name.contains(':')) return failure("write NAMESPACE:NAME or none");
  options.counters.map_namespace = map_namespace;
  options.counters.map_name = name;
  return {};
}

Result<> set_devices(ServeOptions& options, const std::string& text) {
  const auto selection = dcgm::Selection::parse(text);
  if (selection) options.dcgm.selection = *selection;
  return outcome_of(selection);
}

Result<> set_host_label(ServeOptions& options, const std::string& text) {
  if (text != "Hostname" && text != "hostname") return failure("write Hostname or hostname");
  options.dcgm.host_label = text;
  return {};
}

Result<> add_label_filters(ServeOptions& options, const std::string& list) {
  for (const std::string_view pattern : split(list, ',')) {
    if (trim(pattern).empty()) continue;
    const auto filter = std::make_shared<const RE2>(std::string(trim(pattern)), RE2::Quiet);
    if (!filter->ok()) return failure("not a regular expression ({})", filter->error());
    options.dcgm.label_filters.emplace_back(
        [filter](std::string_view key) { return RE2::PartialMatch({key.data(), key.size()}, *filter); });
  }
  return {};
}

Result<> set_log_format(ServeOptions& options, const std::string& text) {
  if (text != "text" && text != "json") return failure("write text or json");
  options.log_format = text == "json" ? log::Format::json : log::Format::text;
  return {};
}

Result<> set_debug(ServeOptions& options, bool on) {
  if (on) options.log_level = log::Level::debug;
  return {};
}

Result<> set_systemd_socket(ServeOptions& options, bool on) {
  options.systemd_socket = on;
  return {};
}

Result<> refuse_daemon(ServeOptions& /*options*/, bool on) {
  return on ? failure("gpumeter does not put itself in the background; run it under systemd or as a container")
            : Result<>();
}

Result<> refuse_yaml(ServeOptions& /*options*/, const std::string& path) {
  return path.empty() ? Result<>()
                      : failure(
                            "dcgm-exporter's YAML file is not read; give its fields with -f, its `every` with -c "
                            "and its `listen` with -a");
}

// clang-format off
std::vector<Flag> all_flags() {
  std::vector<Flag> flags = dcgm_series_flags();
  flags.insert(flags.end(), {
    flag("address a", "HOST:PORT", "Where to listen; :9400 by default", set_address, "DCGM_EXPORTER_LISTEN"),
    flag("collect-interval c", "MS", "Time between samples", interval_in(0.001), "DCGM_EXPORTER_INTERVAL"),
    flag("pod-resources-kubelet-socket", "PATH", "The kubelet's socket, if it has been moved", text_in([](ServeOptions& o) -> auto& { return o.host.owners.kubelet_socket; }), "DCGM_POD_RESOURCES_KUBELET_SOCKET"),
    flag("container-runtime-socket", "PATH", "One more Docker or Podman socket", text_in([](ServeOptions& o) -> auto& { return o.host.owners.docker_socket; }), "DCGM_CONTAINER_RUNTIME_SOCKET"),
    flag("web-config-file", "PATH", "TLS and basic authentication, in exporter-toolkit's format", text_in([](ServeOptions& o) -> auto& { return o.web_config; })),
    flag("web-systemd-socket", "", "Listen on the sockets that systemd passes", when_on(set_systemd_socket), "DCGM_EXPORTER_SYSTEMD_SOCKET"),
    flag("debug", "", "Log more", when_on(set_debug)),
    flag("log-format", "FORMAT", "text or json", set_log_format),
    flag("config-file", "PATH", "Refused: use the flags above", refuse_yaml),
    flag("daemon", "", "Refused: use a service manager", when_on(refuse_daemon)),

    // gpumeter does these without being told.
    ignored("kubernetes-gpu-id-type", "TYPE"),
    ignored("nvidia-resource-names", "LIST", "NVIDIA_RESOURCE_NAMES"),
    ignored("enable-gpu-bind-unbind-watch", ""),
    ignored("gpu-bind-unbind-poll-interval", "TIME"),
    ignored("web-read-timeout", "TIME"),
    ignored("web-write-timeout", "TIME"),
    ignored("max-concurrent-scrapes", "N"),

    // These concern DCGM, Go or debug dumps.
    ignored("remote-hostengine-info r", "HOST:PORT", "DCGM_REMOTE_HOSTENGINE_INFO"),
    ignored("switch-devices s", "CHOICE", "DCGM_EXPORTER_OTHER_DEVICES_STR"),
    ignored("cpu-devices p", "CHOICE", "DCGM_EXPORTER_CPU_DEVICES_STR"),
    ignored("fake-gpus", "", "DCGM_EXPORTER_USE_FAKE_GPUS"),
    ignored("enable-dcgm-log", ""),
    ignored("dcgm-log-level", "LEVEL"),
    ignored("disable-startup-validate", "", "DISABLE_STARTUP_VALIDATE"),
    ignored("watch-max-keep-age", "TIME"),
    ignored("watch-max-keep-samples", "N"),
    ignored("dcgm-cleanup-timeout", "TIME"),
    ignored("enable-pprof", ""),
    ignored("enable-exporter-metrics", ""),
    ignored("daemon-log-file", "PATH"),
    ignored("dump-enabled", ""),
    ignored("dump-directory", "PATH"),
    ignored("dump-retention", "HOURS"),
    ignored("dump-compression", ""),
    ignored("dump-min-interval", "TIME"),
    ignored("dump-max-file-bytes", "N"),
    ignored("dump-max-total-bytes", "N"),
    ignored("dump-max-files", "N"),
  });
  return flags;
}
// clang-format on

std::vector<Flag> fork_flags() {
  constexpr auto kept =
      parts::names("collectors", "address", "collect-interval", "kubernetes", "kubernetes-gpu-id-type");
  std::vector<Flag> flags = all_flags();
  std::erase_if(flags, [&](const Flag& one) { return !std::ranges::contains(kept, one.name()); });
  return flags;
}

void set_dcgm_defaults(ServeOptions& options) {
  options.metrics = {"dcgm"};
  options.addresses = {":9400"};
  options.interval = 30;
  options.site = {{{"/metrics", Page::metrics_or_error}, {"/health", Page::always_ok}, {"/", Page::links}},
                  Page::missing,
                  "text/plain; charset=utf-8"};
  // The original does not, and it would be a tenth of our CPU.
  options.site.compresses = false;
}

void set_fork_defaults(ServeOptions& options) {
  set_dcgm_defaults(options);
  options.metrics = {"tkestack"};
  options.interval = 2;
  options.site.pages["/metrics"] = Page::metrics;
  options.site.pages["/health"] = Page::ok_or_ko;
  options.host.mounted_procfs = "/rootfs/proc";
}

}  // namespace

// clang-format off
std::vector<Flag> dcgm_series_flags() {
  return {
    flag("collectors f", "FILE", "The counters file; or builtin:default, builtin:4.9, builtin:1.x, builtin:tkestack", text_in([](ServeOptions& o) -> auto& { return o.counters.file; })),
    flag("configmap-data m", "NAMESPACE:NAME", "Take the counters from this ConfigMap's key `metrics` instead", set_config_map),
    flag("devices d", "CHOICE", "f for a GPU's slices or else the GPU, g for GPUs, i for slices; g:0,2-4 picks some", set_devices, "DCGM_EXPORTER_DEVICES_STR"),
    flag("hostname-label", "NAME", "Hostname, or hostname as from release 4.8.3 on", set_host_label),
    flag("no-hostname n", "", "Leave the host's label out", switches(&Dcgm::no_host)),
    flag("use-old-namespace o", "", "Name the labels as release 1 did", switches(&Dcgm::old_names)),
    flag("replace-blanks-in-model-name rbmn", "", "Join the words of modelName with hyphens", switches(&Dcgm::no_blanks_in_model)),
    flag("kubernetes k", "", "Label each device with the pod that it was given to", switches(&Dcgm::kubernetes)),
    flag("kubernetes-enable-pod-labels", "", "Copy that pod's own labels", switches(&Dcgm::pod_labels)),
    flag("kubernetes-pod-label-allowlist-regex", "LIST", "Copy only the labels whose key matches one of these", add_label_filters),
    flag("kubernetes-enable-pod-uid", "", "Add pod_uid", switches(&Dcgm::pod_uid)),
    flag("kubernetes-virtual-gpus", "", "Repeat a shared GPU's series for each of its holders", switches(&Dcgm::shared_gpus), "KUBERNETES_VIRTUAL_GPUS"),
    flag("kubernetes-enable-dra", "", "Add the labels of DRA claims", switches(&Dcgm::dra), "KUBERNETES_ENABLE_DRA"),
    flag("container-labels", "", "Label each device with the Docker or Podman containers that run on it", switches(&Dcgm::containers)),
    flag("hpc-job-mapping-dir", "FOLDER", "Add hpc_job from the files there, which are named GPU or GPU.INSTANCE", text_in([](ServeOptions& o) -> auto& { return o.dcgm.job_folder.path; }), "DCGM_HPC_JOB_MAPPING_DIR"),
    flag("hpc-job-mapping-max-file-bytes", "N", "Ignore a larger job file; 65536 by default", job_limit(&JobFileFolder::largest_file), "DCGM_HPC_JOB_MAPPING_MAX_FILE_BYTES"),
    flag("hpc-job-mapping-max-job-id-bytes", "N", "Ignore one with a longer id; 256 by default", job_limit(&JobFileFolder::longest_id), "DCGM_HPC_JOB_MAPPING_MAX_JOB_ID_BYTES"),
    flag("hpc-job-mapping-max-jobs-per-file", "N", "Ignore one with more jobs; 64 by default", job_limit(&JobFileFolder::most_jobs), "DCGM_HPC_JOB_MAPPING_MAX_JOBS_PER_FILE"),
    flag("xid-count-window-size x", "MS", "The window of DCGM_EXP_XID_ERRORS_COUNT; 300000 by default", window(&Dcgm::xid_window)),
    flag("clock-events-count-window-size", "MS", "The window of DCGM_EXP_CLOCK_EVENTS_COUNT; 300000 by default", window(&Dcgm::clock_event_window)),
  };
}
// clang-format on

constexpr Tool dcgm_exporter{"dcgm-exporter",
                             "Serves the metrics of NVIDIA's dcgm-exporter, without DCGM. It samples every 30 s.",
                             set_dcgm_defaults, all_flags};
constexpr Tool tkestack_exporter{
    "tkestack-exporter",
    "Serves the metrics of tkestack's gpu-exporter, with load per container. It samples every 2 s.", set_fork_defaults,
    fork_flags};

}  // namespace gpumeter::compat

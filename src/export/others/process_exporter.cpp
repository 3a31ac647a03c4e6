#include <ranges>

#include "export/others/others.hpp"

namespace gpumeter::others {
namespace {

constexpr std::string_view host = "host";
constexpr std::string_view unknown = "unknown";

/// A pid on one GPU, over all of its slices.
struct Use {
  Labels labels;
  std::string_view pod_namespace;
  std::optional<double> memory;
  std::optional<double> percent;
};

struct Board {
  const Gpu& gpu;
  Labels first;  ///< `gpu` and `model`, which sort before all others
  Labels last;
  std::vector<Use> uses{};
};

std::pair<std::string_view, std::string_view> namespace_and_pod(const OwnerName& owner) {
  if (owner.kind < OwnerKind::unattributed && owner.kind != OwnerKind::pod) return {host, host};
  if (owner.pod_namespace.empty()) return {unknown, unknown};
  return {owner.pod_namespace, owner.pod};
}

std::string_view type_of(const ProcessSample& use) {
  if ((use.lists & ProcessSample::graphics) == 0) return use.computes() ? "compute" : unknown;
  return use.computes() ? "compute+graphics" : "graphics";
}

/// The class of the exception that the original would have met.
std::string_view error_of(const Snapshot& snapshot) {
  switch (snapshot.driver.state) {
    case DriverState::no_library:
      return "NVMLError_LibraryNotFound";
    case DriverState::not_loaded:
      return "NVMLError_DriverNotLoaded";
    case DriverState::version_mismatch:
      return "NVMLError_LibRmVersionMismatch";
    case DriverState::denied:
      return "NVMLError_NoPermission";
    case DriverState::stalled:
      return "NVMLError_Timeout";
    default:
      const bool lost = std::ranges::contains(snapshot.gpus, GpuState::lost, &Gpu::state);
      return lost ? "NVMLError_GpuIsLost" : "NVMLError_Unknown";
  }
}

class ProcessExporter : public Vocabulary {
 public:
  explicit ProcessExporter(std::string_view node) : node_(Labels().add_even_if_empty("node", node)) {}

  void add_needs(Needs& needs) const override {
    using enum Reading;
    for (const Reading reading : {utilization, mean_utilization, process_count, process_shares})
      needs.readings.add(reading);
    needs.process_owners = needs.kubernetes_api = true;
  }

  void write(const Snapshot& snapshot, Exposition& out) override {
    if (snapshot.driver.state == DriverState::starting) return;
    std::vector<Board> boards;
    for (const Gpu& gpu : snapshot.gpus | std::views::filter(&Gpu::up)) boards.push_back(board_of(gpu));
    const auto family = [&](std::string_view name, NumberStyle style, std::string_view help, const auto& write_board) {
      out.family(name, MetricType::gauge, help, style);
      for (const Board& board : boards) write_board(board);
    };
    const auto of_processes = [&](std::optional<double> Use::* member) {
      return [&out, member](const Board& board) {
        for (const Use& use : board.uses) {
          if (use.*member) out.sample({board.first, use.labels, board.last}, *(use.*member));
        }
      };
    };

    family("nvidia_gpu_device_utilization_percent", NumberStyle::python, "Share of time in which any kernel ran.",
           [&](const Board& board) {
             if (const Value load = board.gpu.readings.get(Reading::utilization))
               out.sample({board.first, node_, board.last}, *load * 100);
           });
    family("nvidia_gpu_process_utilization_supported", NumberStyle::plain, "1 if the driver gives load per process.",
           [&](const Board& board) {
             const Value shares = board.gpu.readings.get(Reading::process_shares);
             if (shares || shares.error() == Absence::unsupported)
               out.sample({board.first, node_, board.last}, shares.value_or(0));
           });
    family("nvidia_process_gpu_sm_util_percent", NumberStyle::python, "A process's share of the SMs.",
           of_processes(&Use::percent));
    family("nvidia_process_gpu_memory_used_bytes", NumberStyle::plain, "GPU memory of a process.",
           of_processes(&Use::memory));
    family("nvidia_namespace_gpu_sm_util_percent", NumberStyle::python,
           "The shares of a namespace's processes. Load that no process explains is the host's.",
           [&](const Board& board) { write_namespaces(board, out); });

    const bool failed = snapshot.has_failure();
    out.family("nvidia_process_exporter_up", MetricType::gauge, "1 if the driver and every GPU answer.");
    out.sample({node_, Labels().add_even_if_empty("error", failed ? error_of(snapshot) : "")}, failed ? 0 : 1);
  }

 private:
  Board board_of(const Gpu& gpu) const {
    Board board{gpu, Labels().add("gpu", gpu.identity.index).add("model", gpu.identity.name),
                Labels("uuid", gpu.identity.uuid)};
    std::optional<std::uint32_t> last_pid;
    for (const Process& process : gpu.processes) {
      const ProcessSample& use = process.use;
      if (std::exchange(last_pid, use.pid) == use.pid) {
        add_if_known(board.uses.back().memory, use.memory);
        continue;
      }
      const auto [pod_namespace, pod] = namespace_and_pod(process.owner->name);
      Labels labels = Labels("namespace", pod_namespace).add(node_).add("pid", use.pid).add("pod", pod);
      labels.add("process", process.command.empty() ? unknown : process.command).add("type", type_of(use));
      board.uses.push_back({std::move(labels), pod_namespace, use.memory,
                            use.shares ? std::optional(use.shares->sm * 100) : std::nullopt});
    }
    return board;
  }

  void write_namespaces(const Board& board, Exposition& out) const {
    if (!board.gpu.readings.get(Reading::process_shares)) return;
    std::map<std::string_view, double> sums;
    // The shares are means since the last sample, so the load that they are taken from must be too.
    const Value mean = board.gpu.readings.get(Reading::mean_utilization);
    const bool has_no_mean = mean == std::unexpected(Absence::unsupported);
    double rest = (has_no_mean ? board.gpu.readings.get(Reading::utilization) : mean).value_or(0) * 100;
    for (const Use& use : board.uses) {
      if (use.percent) sums[use.pod_namespace] += *use.percent;
      rest -= use.percent.value_or(0);
    }
    if (rest > 0.1) sums[host] += rest;
    for (const auto& [name, sum] : sums) {
      out.sample({board.first, Labels("namespace", name), node_, Labels("pod", "__namespace_total__"), board.last},
                 sum);
    }
  }

  Labels node_;
};

}  // namespace

std::unique_ptr<Vocabulary> process_exporter(std::string_view node) { return std::make_unique<ProcessExporter>(node); }

}  // namespace gpumeter::others

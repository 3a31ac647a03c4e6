#include "export/others/others.hpp"
#include "model/scale.hpp"

namespace gpumeter::others {
namespace {

struct Row {
  std::string_view name;
  std::string_view help;
};

/// A reading by direction, and the family that counts who has it.
struct Traffic {
  Reading reading{};
  Scale unit;
  std::array<Row, direction::size> ways;
  Row count;
};

// clang-format off
constexpr std::array<Traffic, 3> traffic{{
  {Reading::nvlink_traffic, kibi,
   {{{"gpu_nvlink_tx_kbytes", "KiB that a link has sent."}, {"gpu_nvlink_rx_kbytes", "KiB that a link has received."}}},
   {"gpu_nvlink_0_count_total", "Links whose bytes are counted."}},
  {Reading::nvlink_packets, kilo,
   {{{"gpu_nvlink_tx_kpakets", "Thousands of packets that a link has sent."}, {"gpu_nvlink_rx_kpakets", "Thousands of packets that a link has received."}}},
   {"gpu_nvlink_1_count_total", "Links whose packets are counted."}},
  {Reading::pcie_spot_throughput, mebi,
   {{{"gpu_pci_tx_mb_per_s", "PCIe traffic from the GPU, in MiB/s."}, {"gpu_pci_rx_mb_per_s", "PCIe traffic to the GPU, in MiB/s."}}},
   {"gpu_pci_count_total", "GPUs whose PCIe traffic is measured."}},
}};
// clang-format on

/// Returns how many series it wrote.
unsigned write_direction(const Snapshot& snapshot, const Traffic& kind, Part way, Exposition& out) {
  const bool by_link = info(kind.reading).kind == Kind::meter;
  out.family(kind.ways.at(way).name, MetricType::gauge, kind.ways.at(way).help, NumberStyle::python);
  unsigned written = 0;
  for (const Gpu& gpu : snapshot.gpus) {
    const Labels labels = Labels().add("GPUID", gpu.identity.index);
    for (const Readings::Entry& entry : (by_link ? gpu.driver_counts : gpu.readings).parts(kind.reading)) {
      if (!entry.present() || entry.slot.part % direction::size != way) continue;
      const Labels link = by_link ? Labels().add("LinkID", entry.slot.part / direction::size) : Labels();
      out.sample({labels, link}, truncated(kind.unit.from_base(entry.value)));
      ++written;
    }
  }
  return written;
}

void write_errors(const Snapshot& snapshot, const Row& row, std::initializer_list<Reading> readings, Exposition& out) {
  std::uint64_t errors = snapshot.failed_rounds;
  for (const Gpu& gpu : snapshot.gpus) {
    for (const auto& [reading, count] : gpu.tallies.failed_reads) {
      if (std::ranges::contains(readings, reading)) errors += count;
    }
  }
  out.family(row.name, MetricType::counter, row.help, NumberStyle::python);
  out.sample({}, static_cast<double>(errors));
}

class NvlinkExporter : public Vocabulary {
 public:
  void add_needs(Needs& needs) const override {
    for (const Traffic& kind : traffic) needs.readings.add(kind.reading);
    needs.driver_counts = needs.tallies = true;
  }

  void write(const Snapshot& snapshot, Exposition& out) override {
    for (const Traffic& kind : traffic) {
      const unsigned receiving = write_direction(snapshot, kind, direction::receive, out);
      const unsigned sending = write_direction(snapshot, kind, direction::transmit, out);
      // A count of 0 must not stand for readings that are still on their way.
      const auto pending = [&](const Gpu& gpu) {
        return gpu.readings.get(kind.reading) == std::unexpected(Absence::pending);
      };
      if (snapshot.driver.state != DriverState::ok || snapshot.gpus.size() < snapshot.driver.gpu_count ||
          std::ranges::any_of(snapshot.gpus, pending))
        continue;
      out.family(kind.count.name, MetricType::gauge, kind.count.help, NumberStyle::python);
      out.sample({}, std::max(receiving, sending));
    }
    write_errors(snapshot, {"gpu_nvlink_read_error_total", "Times that NVLink's counters could not be read."},
                 {Reading::nvlink_traffic, Reading::nvlink_packets}, out);
    write_errors(snapshot, {"gpu_pci_read_error_total", "Times that PCIe traffic could not be read."},
                 {Reading::pcie_spot_throughput}, out);
  }
};

}  // namespace

std::unique_ptr<Vocabulary> nvlink_exporter() { return std::make_unique<NvlinkExporter>(); }

}  // namespace gpumeter::others

#include <ranges>

#include "export/others/others.hpp"
#include "export/whole_number.hpp"

namespace gpumeter::others {
namespace {

struct Row {
  std::string_view name;
  Slot slot;
  Scale unit;
  std::string_view help;
};

// clang-format off
constexpr std::array<Row, 9> rows{{
  {"nvidia_fanspeed", Reading::fan_speed, percent, "Speed of the first fan, in percent."},
  {"nvidia_memory_total", Reading::memory_total, {}, "GPU memory, in bytes."},
  {"nvidia_memory_used", Reading::memory_used, {}, "GPU memory that is allocated or reserved, in bytes."},
  {"nvidia_power_usage", Reading::reported_power, milli, "Power that the board draws, in mW."},
  {"nvidia_power_usage_average", Reading::recent_power, milli, "Mean of the power samples from the last 10 s, in mW."},
  {"nvidia_temperatures", Reading::temperature, {}, "Temperature of the die, in degrees Celsius."},
  {"nvidia_utilization_gpu", Reading::utilization, percent, "Share of time in which any kernel ran, in percent."},
  {"nvidia_utilization_gpu_average", Reading::recent_utilization, percent, "Mean of that share over the last 10 s."},
  {"nvidia_utilization_memory", Reading::memory_bandwidth, percent, "Share of time with the memory bus busy, in percent."},
}};
// clang-format on

/// Families go by name. These are the places in `rows` where the others fit in.
constexpr std::size_t before_info = 1;
constexpr std::size_t before_up = 6;

/// Where the driver has no minor numbers, as under WSL2, the index keeps the series apart.
unsigned minor_of(const Gpu& gpu) { return gpu.identity.minor.value_or(gpu.identity.index); }

class NvidiaExporter : public Vocabulary {
 public:
  void add_needs(Needs& needs) const override {
    for (const Row& row : rows) needs.readings.add(row.slot);
  }

  void write(const Snapshot& snapshot, Exposition& out) override {
    if (snapshot.driver.state == DriverState::starting) return;
    auto gpus = snapshot.gpus | std::views::filter(&Gpu::up);
    const auto start = [&](std::string_view name, std::string_view help) {
      out.family(name, MetricType::gauge, help, NumberStyle::go);
    };
    const auto write_rows = [&](std::size_t first, std::size_t end) {
      for (const Row& row : std::span(rows).subspan(first, end - first)) {
        start(row.name, row.help);
        for (const Gpu& gpu : gpus) write_reading(gpu, row, out);
      }
    };

    if (snapshot.driver.state == DriverState::ok) {
      start("nvidia_device_count", "GPUs that the driver counts.");
      out.sample({}, snapshot.driver.gpu_count);
      start("nvidia_driver_info", "Always 1, with the driver's version.");
      out.sample({Labels("version", snapshot.driver.version)}, 1);
    }
    write_rows(0, before_info);
    start("nvidia_info", "Always 1, with a GPU's identity.");
    for (const Gpu& gpu : gpus) {
      const Identity& identity = gpu.identity;
      Labels labels = Labels().add("index", identity.index).add("minor", minor_of(gpu));
      out.sample({labels.add("name", identity.name).add("uuid", identity.uuid)}, 1);
    }
    write_rows(before_info, before_up);
    start("nvidia_up", "1 if the driver and every GPU answer.");
    out.sample({}, snapshot.has_failure() ? 0 : 1);
    write_rows(before_up, rows.size());
  }

 private:
  static void write_reading(const Gpu& gpu, const Row& row, Exposition& out) {
    if (const auto value = whole_number(gpu.readings, row.slot, row.unit))
      out.sample({Labels().add("minor", minor_of(gpu))}, *value);
  }
};

}  // namespace

std::unique_ptr<Vocabulary> nvidia_exporter() { return std::make_unique<NvidiaExporter>(); }

}  // namespace gpumeter::others

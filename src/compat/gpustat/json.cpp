// Laid out as Python's json module does, for the scripts that read it by lines.

#include <fmt/chrono.h>

#include <boost/nowide/utf/convert.hpp>

#include "base/text.hpp"
#include "compat/gpustat/report.hpp"
#include "export/json_writer.hpp"

namespace gpumeter::compat::as_gpustat {
namespace {

using Json = std::string;

constexpr const char* null = "null";

/// In ASCII alone.
Json string_of(std::string_view text) {
  std::string utf8;
  JsonWriter(utf8).text(valid_utf8(text));
  Json ascii;
  for (const char16_t unit : boost::nowide::utf::convert_string<char16_t>(utf8.data(), utf8.data() + utf8.size())) {
    ascii += unit < 0x80 ? std::string(1, static_cast<char>(unit)) : fmt::format("\\u{:04x}", unsigned{unit});
  }
  return ascii;
}

Json string_or_null(std::string_view text) { return text.empty() ? null : string_of(text); }

Json number_of(Figure figure) { return figure ? std::to_string(*figure) : null; }

/// One item a line, four spaces further in.
Json enclosed(char open, const auto& items, auto json_of_item, char close) {
  Json text(1, open);
  for (const auto& item : items) {
    if (text.size() > 1) text += ',';
    const Json lines = json_of_item(item);
    for (const std::string_view line : split(lines, '\n')) text.append("\n    ").append(line);
  }
  return text.append(std::empty(items) ? "" : "\n") + close;
}

Json array_of(const auto& items, auto json_of_item) { return enclosed('[', items, json_of_item, ']'); }

Json object_of(std::initializer_list<std::pair<std::string_view, Json>> members) {
  const auto named = [](const auto& member) { return fmt::format("\"{}\": {}", member.first, member.second); };
  return enclosed('{', members, named, '}');
}

Json json_of_process(const ProcessRow& process) {
  return object_of({
      {"username", string_of(process.user)},
      {"command", string_of(process.command())},
      {"full_command", array_of(process.words, string_of)},
      {"gpu_memory_usage", number_of(process.gpu_mebibytes)},
      {"cpu_percent", process.cpu_percent ? fmt::format("{:.1f}", *process.cpu_percent) : null},
      {"cpu_memory_usage", number_of(process.resident_bytes)},
      {"pid", number_of(process.pid)},
  });
}

Json json_of_gpu(const GpuRow& gpu) {
  if (!gpu.up) return object_of({{"index", number_of(gpu.index)}, {"name", string_of(gpu.name)}, {"processes", null}});
  return object_of({
      {"index", number_of(gpu.index)},
      {"uuid", string_or_null(gpu.uuid)},
      {"name", string_or_null(gpu.name)},
      {"temperature.gpu", number_of(gpu.celsius)},
      {"fan.speed", number_of(gpu.fan_percent)},
      {"utilization.gpu", number_of(gpu.percent)},
      {"utilization.enc", number_of(gpu.encoder_percent)},
      {"utilization.dec", number_of(gpu.decoder_percent)},
      {"power.draw", number_of(gpu.watts)},
      {"enforced.power.limit", number_of(gpu.limit_watts)},
      {"memory.used", number_of(gpu.used_mebibytes)},
      {"memory.total", number_of(gpu.total_mebibytes)},
      {"processes", gpu.processes ? array_of(*gpu.processes, json_of_process) : null},
  });
}

}  // namespace

std::string json_of(const Report& report) {
  const Json whole = object_of({
      {"hostname", string_of(report.host)},
      {"driver_version", string_or_null(report.driver_version)},
      {"query_time", string_of(fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:06}", report.local_time, report.microseconds))},
      {"gpus", array_of(report.gpus, json_of_gpu)},
  });
  return whole + "\n";
}

}  // namespace gpumeter::compat::as_gpustat

#include <fmt/chrono.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "compat/gpustat/report.hpp"
#include "views/terminal.hpp"

namespace gpumeter::compat::as_gpustat {
namespace {

using Style = std::string_view;

// The very sequences that gpustat sends to an xterm, since programs that turn its output into HTML match on them.
constexpr Style normal = "\x1b[0;10m";
constexpr Style bold = "\x1b[1m";
constexpr Style red = "\x1b[31m";
constexpr Style green = "\x1b[32m";
constexpr Style yellow = "\x1b[33m";
constexpr Style blue = "\x1b[34m";
constexpr Style magenta = "\x1b[35m";
constexpr Style cyan = "\x1b[36m";
constexpr Style grey = "\x1b[1m\x1b[30m";
constexpr Style bold_yellow = "\x1b[1m\x1b[33m";
constexpr Style bold_white = "\x1b[1m\x1b[37m";
constexpr Style dark_blue = "\x1b[38;5;24m";

/// In bold from `high` on.
std::string by_level(Style colour, Figure figure, std::int64_t high) {
  return figure ? std::string(*figure >= high ? bold : "").append(colour) : std::string(grey);
}

std::string power_style(const GpuRow& gpu) {
  if (gpu.up && !gpu.limit_watts) return std::string(bold).append(magenta);
  constexpr std::int64_t high_percent = 40;
  const bool known = gpu.watts && gpu.limit_watts > 0;
  return by_level(magenta, known ? Figure(*gpu.watts * 100 / *gpu.limit_watts) : std::nullopt, high_percent);
}

std::string text_of(Figure figure, std::string_view unknown = "?") {
  return figure ? std::to_string(*figure) : std::string(unknown);
}

std::string size_text(Figure bytes) {
  if (!bytes) return "?";
  constexpr std::array units{"B", "KB", "MB", "GB", "TB", "PB", "EB"};
  std::size_t unit = 0;
  for (; *bytes > 9999; ++unit) *bytes /= 1024;
  return fmt::format("{}{}", *bytes, units.at(unit));
}

std::string known_text(std::string_view text) { return text.empty() ? "??" : printable(text); }

std::string padded(std::string text, unsigned width) {
  return text.append(width - std::min(width, views::columns_of(text)), ' ');
}

/// The end of a name tells cards apart, so its start is what goes.
std::string end_of(std::string_view name, unsigned width) {
  if (views::columns_of(name) <= width) return std::string(name);
  const auto inside_character = [&] { return !name.empty() && (name.front() & 0xC0) == 0x80; };
  while (inside_character() || views::columns_of(name) >= width) name.remove_prefix(1);
  return fmt::format("…{}", name);
}

class Table {
 public:
  Table(const Options& options, bool colour, std::string_view line_end)
      : options_(options), colour_(colour), line_end_(line_end) {}

  std::string draw(const Report& report) {
    unsigned longest = 0;
    for (const GpuRow& gpu : report.gpus) longest = std::max(longest, views::columns_of(known_text(gpu.name)));
    const unsigned name_width = options_.name_width.value_or(longest);
    if (options_.header) header(report, name_width);
    for (const GpuRow& gpu : report.gpus) {
      styled(cyan, fmt::format("[{}]", gpu.index)).plain(" ");
      if (name_width > 0)
        styled(gpu.up ? blue : red, padded(end_of(known_text(gpu.name), name_width), name_width)).plain(" |");
      readings(gpu);
      if (options_.processes) processes(gpu);
      plain(line_end_);
    }
    if (report.gpus.empty()) styled(yellow, "(No GPUs are available)").plain(line_end_);
    return std::move(text_);
  }

 private:
  Table& plain(std::string_view text) {
    text_ += text;
    return *this;
  }
  Table& set(Style style) { return plain(colour_ ? style : ""); }
  Table& styled(Style style, std::string_view text) { return set(style).plain(text).set(normal); }

  void header(const Report& report, unsigned name_width) {
    constexpr unsigned width_without_names = 16;
    constexpr unsigned index_width = 3;
    const unsigned width = (name_width > 0 ? name_width : width_without_names) + index_width;
    styled(bold_white, padded(printable(report.host), width));
    plain(fmt::format("  {:%a %b %e %H:%M:%S %Y}  ", report.local_time));
    styled(grey, known_text(report.driver_version)).plain(line_end_);
  }

  void readings(const GpuRow& gpu) {
    const auto cell = [&](Figure figure, std::string_view unit = "", int width = 3) {
      return fmt::format("{:>{}}{}", text_of(figure, gpu.up ? "??" : "?"), width, unit);
    };
    const auto share = [&](Style colour, Figure figure, std::int64_t high) -> Table& {
      return styled(by_level(colour, figure, high), cell(figure, " %"));
    };
    styled(by_level(red, gpu.celsius, 50), cell(gpu.celsius, "°C")).plain(", ");
    if (options_.fan) share(cyan, gpu.fan_percent, 30).plain(", ");
    share(green, gpu.percent, 30);
    if (options_.encoder) {
      plain(" (").styled(bold, "E: ");
      share(green, gpu.encoder_percent, 50).plain(options_.decoder ? "" : ")");
    }
    if (options_.decoder) {
      plain(options_.encoder ? "  " : " (").styled(bold, "D: ");
      share(green, gpu.decoder_percent, 50).plain(")");
    }
    if (options_.power) {
      plain(",  ").styled(power_style(gpu), cell(gpu.watts)).plain(" ");
      if (options_.power_limit) plain("/ ").styled(magenta, cell(gpu.limit_watts)).plain(" ");
      styled(options_.power_limit ? std::string(magenta) : power_style(gpu), "W");
    }
    plain(" | ").set(cyan).styled(gpu.up ? bold_yellow : grey, cell(gpu.used_mebibytes, "", 5));
    plain(" / ").styled(gpu.up ? yellow : grey, cell(gpu.total_mebibytes, "", 5)).plain(" MB");
  }

  void processes(const GpuRow& gpu) {
    plain(gpu.processes ? " |" : " | (Not Supported)");
    if (!gpu.processes) return;
    for (const ProcessRow& process : *gpu.processes) {
      plain(" ");
      if (options_.shows_users()) styled(grey, printable(process.user)).plain(options_.command ? ":" : "");
      if (options_.command) styled(cyan, printable(process.command()));
      if (options_.pid) plain("/").plain(text_of(process.pid));
      plain("(").styled(yellow, text_of(process.gpu_mebibytes) + "M").plain(")");
    }
    if (!options_.full_command) return;
    for (const ProcessRow& process : *gpu.processes) branch(process, &process == &gpu.processes->back());
  }

  void branch(const ProcessRow& process, bool is_last) {
    plain(line_end_).set(normal).plain(fmt::format(" {}─ {:>6} ", is_last ? "└" : "├", text_of(process.pid)));
    const std::string cpu = process.cpu_percent ? fmt::format("{:4.0f}%", *process.cpu_percent) : "   ?%";
    set(normal).plain("(").styled(green, cpu).plain(", ");
    styled(yellow, fmt::format("{:>6}", size_text(process.resident_bytes))).plain(")").set(normal).plain(": ");

    const std::string_view program = process.words.front();
    set(dark_blue).set(dark_blue).plain(printable(program.substr(0, program.size() - process.command().size())));
    set(cyan).plain(printable(process.command())).set(dark_blue);
    for (const std::string& word : std::span(process.words).subspan(1)) plain(" ").plain(printable(word));
    set(normal);
  }

  const Options& options_;
  bool colour_;
  std::string_view line_end_;
  std::string text_;
};

}  // namespace

std::string table_of(const Report& report, const Options& options, bool colour, std::string_view line_end) {
  return Table(options, colour, line_end).draw(report);
}

}  // namespace gpumeter::compat::as_gpustat

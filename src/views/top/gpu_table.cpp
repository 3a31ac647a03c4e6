#include "views/top/gpu_table.hpp"

#include "views/format.hpp"
#include "views/top/charts.hpp"
#include "views/top/gpu_notes.hpp"
#include "views/top/meters.hpp"
#include "views/words.hpp"

namespace gpumeter::views::tui {
namespace {

constexpr unsigned widest_owners = 64;

enum class Shows : std::uint8_t { index, name, figure, bar, owner, history };

struct GpuColumn {
  Heading heading;
  Shows shows = Shows::figure;
  Meter meter = Meter::load;
};

constexpr GpuColumn figure(Meter meter, std::string_view title, std::string_view meaning, unsigned width, unsigned at) {
  return {{title, meaning, width, at, true}, Shows::figure, meter};
}
constexpr GpuColumn bar(Meter meter, unsigned width, unsigned at, unsigned widest = 0, unsigned grown_at = 0) {
  return {{"", "", width, at, false, widest, grown_at}, Shows::bar, meter};
}

constexpr std::array columns{
    GpuColumn{{"GPU", "Its index; 3.9 is MIG instance 9 of GPU 3", 3, 0}, Shows::index},
    GpuColumn{{"NAME", "", 9, 8, false, 24, 13}, Shows::name},
    figure(Meter::load, "LOAD", "The share of the time in which a kernel ran", 4, 1),
    bar(Meter::load, 6, 5, 12, 15),
    figure(Meter::memory, "MEMORY", "Used, and in all", 11, 3),
    bar(Meter::memory, 5, 7, 10, 22),
    figure(Meter::bus, "BUS", "The share of the time in which memory was read or written", 4, 12),
    bar(Meter::bus, 5, 24),
    figure(Meter::temperature, "TEMP", "", 5, 4),
    bar(Meter::temperature, 5, 23),
    figure(Meter::power, "POWER", "Drawn, and the limit", 9, 6),
    bar(Meter::power, 5, 14),
    figure(Meter::sm, "SM", "The share of the multiprocessors that were at work", 4, 10),
    figure(Meter::tensor, "TENSOR", "The same of the tensor cores", 6, 11),
    figure(Meter::encoder, "ENC", "The video encoder's load", 4, 19),
    bar(Meter::encoder, 4, 26),
    figure(Meter::decoder, "DEC", "The video decoder's load", 4, 20),
    bar(Meter::decoder, 4, 27),
    figure(Meter::nvlink, "NVLINK", "Bytes a second, both ways together", 8, 17),
    figure(Meter::pcie, "PCIE", "Likewise; before Hopper it may need --pcie-sample", 8, 18),
    GpuColumn{{" HISTORY", "The load, a column for each second", 16, 21, false, 61, 28}, Shows::history},
    GpuColumn{{" OWNER", "Who holds it; then a recent XID, why it is throttled, or for how long it has been idle", 18,
               2, false, 36, 9},
              Shows::owner},
};

Heading fitted_to(const GpuColumn& column, const GpuRows& rows) {
  Heading heading = column.heading;
  const auto any = [&](auto test) {
    return std::ranges::any_of(rows, [&](const GpuRow& row) { return row.gpu != nullptr && test(row); });
  };
  const bool sliced = any([](const GpuRow& row) { return row.slice != nullptr; });
  if (column.shows == Shows::index && sliced) heading.width = 5;
  if (column.shows == Shows::name) {
    unsigned longest = 0;
    for (const GpuRow& row : rows) {
      if (row.gpu != nullptr) longest = std::max(longest, columns_of(short_name(row.gpu->identity.name)));
    }
    heading.widest = std::min(heading.widest, longest);
    // A slice is not told by much else.
    if (sliced) heading.shown_at = 4;
    if (!sliced) heading.width = std::clamp(longest, 4U, 14U);
  }
  const bool optional = (column.shows == Shows::figure || column.shows == Shows::bar) && column.meter > Meter::memory;
  if (optional && !any([&](const GpuRow& row) { return measure(column.meter, *row.gpu, row.slice).known; }))
    heading.width = 0;
  return heading;
}

class Painter {
 public:
  Painter(const GpuRows& rows, unsigned width) : width_(width) {
    std::array<Heading, columns.size()> headings;
    std::ranges::transform(columns, headings.begin(), [&](const GpuColumn& column) { return fitted_to(column, rows); });
    widths_ = share_out(headings, less(width, 1));
    for (const GpuRow& row : rows) {
      if (!row.id.gpu) name_width_ = std::max(name_width_, std::min(columns_of(row.id.host->view.name), width / 3));
    }
  }

  Line titles() const {
    Line line = gutter(false, width_);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const Heading& heading = columns.at(i).heading;
      const unsigned indent = heading.right ? less(widths_[i], heading.title.size()) : 0;
      if (widths_[i] > 0) line.pad_to(start_of(i) + indent).add(heading.title, Tone::busy);
    }
    return line;
  }

  Line row(const GpuRow& row, bool selected, bool focused) {
    Line line = gutter(selected, width_);
    if (!row.note.text.empty())
      return (selected && focused ? line.mark() : line).repeat(" ", row.id.gpu ? 4 : 0).add(row.note);
    if (row.gpu == nullptr) {
      line.field({row.id.host->view.name, Tone::strong}, name_width_);
      if (selected && focused) line.mark();
      line.repeat(" ", 2);
      return line.add(host_line(*row.id.host, line.room()));
    }
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (widths_[i] == 0) continue;
      add_cell(line.pad_to(start_of(i)), columns.at(i), widths_[i], row);
      if (i == 0 && selected && focused) line.mark();
    }
    return line;
  }

 private:
  unsigned start_of(std::size_t column) const {
    unsigned start = 1;
    for (const unsigned width : std::span(widths_).first(column)) start += width > 0 ? width + 1 : 0;
    return start;
  }

  void add_cell(Line& line, const GpuColumn& column, unsigned width, const GpuRow& row) {
    const Gpu& gpu = *row.gpu;
    const bool whole = row.slice == nullptr;
    switch (column.shows) {
      case Shows::index: {
        const Tone tone = gpu.health.status == HealthStatus::failed ? Tone::bad : Tone::strong;
        line.field({device_text(gpu.identity.index, row.id.slice), whole ? tone : Tone::plain}, width);
        return;
      }
      case Shows::name:
        line.field({whole ? std::string(short_name(gpu.identity.name)) : " " + row.slice->profile}, width);
        return;
      case Shows::owner:
        // It is the last column, so it may have more than its share.
        line.repeat(" ", 1);
        line.add(owner_line(*row.id.host, gpu, row.slice, std::min(line.room(), widest_owners)));
        return;
      case Shows::history:
        if (whole) line.repeat(" ", 1).add(sparkline(*row.id.host, gpu, width - 1));
        return;
      default:
        break;
    }
    const Measure value = measure(column.meter, gpu, row.slice);
    if (column.shows == Shows::bar) return add_bar(line, value.share, width, value.tone);
    // A slice has no sensors or engines of its own.
    if (whole || value.known || column.meter <= Meter::memory) line.field(value.cell, width, true);
  }

  Line sparkline(const Watched& host, const Gpu& gpu, unsigned width) {
    if (std::exchange(tracked_, &host) != &host) tracks_ = host.history.tracks();
    const Period period{host.view.snapshot->taken_at, 1, width};
    return plot(trace_of(tracks_, gpu.identity, "utilization_ratio", period), 1, 1, Tone::busy).front();
  }

  unsigned width_;
  std::vector<unsigned> widths_;
  unsigned name_width_ = 0;
  const Watched* tracked_ = nullptr;
  std::vector<History::Track> tracks_;
};

}  // namespace

Lines gpu_table(const GpuRows& rows, const Cursor& cursor, bool focused, Size room) {
  if (room.height == 0 || rows.empty()) return {};
  Painter painter(rows, room.width);
  const bool has_gpus = std::ranges::any_of(rows, [](const GpuRow& row) { return row.gpu != nullptr; });
  const Line titles = has_gpus ? painter.titles() : gutter(false, room.width).add("HOST", Tone::busy);
  Lines lines{with_position(titles, cursor.top, room.height - 1, rows.size())};
  for (std::size_t i = cursor.top; i < rows.size() && lines.size() < room.height; ++i)
    lines.push_back(painter.row(rows[i], i == cursor.row, focused));
  return lines;
}

std::vector<Heading> gpu_headings() {
  std::vector<Heading> headings(columns.size());
  std::ranges::transform(columns, headings.begin(), &GpuColumn::heading);
  return headings;
}

}  // namespace gpumeter::views::tui

#include "views/top/process_columns.hpp"

#include <set>

#include "base/text.hpp"
#include "views/format.hpp"
#include "views/summary.hpp"
#include "views/top/meters.hpp"

namespace gpumeter::views::tui {
namespace {

using Row = const ProcessRow&;
using Number = std::optional<double>;

Cell or_unknown(const std::string& text) { return text.empty() ? unknown : Cell{text}; }

Cell host_cell(Row row) {
  if (row.process != nullptr) return {row.id.host->view.name};
  std::set<const Watched*> hosts;
  for (const Holding& holding : row.holdings) hosts.insert(holding.host);
  return {hosts.size() == 1 ? (*hosts.begin())->view.name : counted(hosts.size(), "host")};
}

Cell gpu_cell(Row row) {
  if (row.process != nullptr) return {device_text(*row.id.gpu, row.id.slice)};
  std::set<std::pair<const Gpu*, std::optional<unsigned>>> devices;
  for (const Holding& holding : row.holdings) devices.emplace(holding.gpu, holding.workload->gpu_instance);
  if (devices.size() != 1) return {"×" + std::to_string(devices.size())};
  return {device_text(devices.begin()->first->identity.index, devices.begin()->second)};
}

Number gpu_number(Row row) {
  const auto place = [](const Gpu& gpu, std::optional<unsigned> slice) {
    return gpu.identity.index + (slice.value_or(0) / 1e3);
  };
  if (row.process != nullptr) return place(*row.gpu, row.id.slice);
  return row.holdings.empty() ? Number() : place(*row.holdings[0].gpu, row.holdings[0].workload->gpu_instance);
}

Number pid_number(Row row) { return row.id.number > 0 ? Number(row.id.number) : std::nullopt; }

Cell pid_cell(Row row) {
  return row.process == nullptr ? Cell{} : or_unknown(row.id.number > 0 ? std::to_string(row.id.number) : "");
}

Cell type_cell(Row row) {
  std::string letters;
  for (const auto& [list, letter] : {std::pair(ProcessSample::compute, "C"), std::pair(ProcessSample::graphics, "G"),
                                     std::pair(ProcessSample::mps, "M")}) {
    if (row.process != nullptr && (row.process->use.lists & list) != 0)
      letters.append(letters.empty() ? "" : "+") += letter;
  }
  return {letters};
}

Cell idle_cell(Row row) {
  if (!row.idle) return unknown;
  return *row.idle >= least_idle ? Cell{duration_text(*row.idle), Tone::warning} : Cell{};
}

template <Number ProcessRow::* Member>
Number number(Row row) {
  return row.*Member;
}

template <double Shares::* Engine>
Number share(Row row) {
  return row.process != nullptr && row.process->use.shares ? Number(*row.process->use.shares.*Engine) : std::nullopt;
}

template <double Shares::* Engine>
Cell share_cell(Row row) {
  return row.process != nullptr ? measure_ratio(share<Engine>(row)).cell : Cell{};
}

using enum ProcessColumn::Kind;

// clang-format off
constexpr std::array<ProcessColumn, 16> columns{{
    {{"HOST", "With --agent", 8, 2, false, 16, 6}, words, host_cell},
    {{"GPU", "For an owner, ×3 is three GPUs or slices", 4, 1}, label, gpu_cell, gpu_number},
    {{"PID", "As the driver knows it", 7, 1, true}, label, pid_cell, pid_number},
    {{"USER", "", 8, 9, false, 16, 14}, words, [](Row row) { return row.process != nullptr ? or_unknown(row.user) : Cell{row.user}; }},
    {{"TYPE", "C for compute, G for graphics, M for MPS", 4, 11, false, 5, 16}, words, type_cell},
    {{"LOAD", "Its share of the GPU's time; for an owner, the mean over what it holds", 5, 4, true}, amount,
     [](Row row) { return measure_ratio(row.load).cell; }, number<&ProcessRow::load>},
    {{"BUS", "Its share of the memory bus", 4, 17, true}, amount,
     share_cell<&Shares::memory_bandwidth>, share<&Shares::memory_bandwidth>},
    {{"ENC", "Its share of the video encoder", 4, 18, true}, amount,
     share_cell<&Shares::encoder>, share<&Shares::encoder>},
    {{"DEC", "Its share of the video decoder", 4, 19, true}, amount,
     share_cell<&Shares::decoder>, share<&Shares::decoder>},
    {{"MEMORY", "On the GPU", 7, 3, true}, amount,
     [](Row row) { return bytes_cell(row.memory); }, number<&ProcessRow::memory>},
    {{"CPU", "100% is one core", 5, 10, true}, amount,
     [](Row row) { return measure_ratio(row.cpu).cell; }, number<&ProcessRow::cpu>},
    {{"RAM", "Resident on the host", 5, 15, true}, amount,
     [](Row row) { return bytes_cell(row.resident); }, number<&ProcessRow::resident>},
    {{"ENERGY", "An owner's part of the GPUs' energy, since its agent or top started", 7, 8, true}, amount,
     [](Row row) { return row.process != nullptr ? Cell{} : energy_cell(row.joules); }, number<&ProcessRow::joules>},
    {{"IDLE", "For how long its owner has held the GPU without using it", 5, 6, true}, amount,
     idle_cell, number<&ProcessRow::idle>},
    {{"OWNER", "Its pod, container, job, service or user", 14, 5, false, 22, 7}, words,
     [](Row row) { return Cell{row.owner_name}; }},
    {{"COMMAND", "In full on this host, and otherwise its short name", 16, 2, false, 30, 13}, words,
     [](Row row) { return row.process != nullptr ? or_unknown(row.command) : Cell{row.command, Tone::faint}; }},
}};
// clang-format on

}  // namespace

std::span<const ProcessColumn> process_columns() { return columns; }

const ProcessColumn& process_column(std::string_view title) {
  return *std::ranges::find(columns, title, [](const ProcessColumn& column) { return column.heading.title; });
}

}  // namespace gpumeter::views::tui

#include "checks/doctor/doctor.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include "base/host_name.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "checks/doctor/findings.hpp"
#include "views/agents.hpp"
#include "views/driver_reader.hpp"
#include "views/terminal.hpp"

namespace gpumeter::checks {
namespace {

constexpr Seconds usual_timeout = 10;

/// GPM's two samples must be over 100 ms apart.
constexpr Seconds between_samples = 0.5;

class Report {
 public:
  void add(const std::string& title, const Findings& findings) {
    constexpr std::array grades{"ok", "note", "PROBLEM"};
    text_ += "\n" + printable(title) + "\n";
    for (const Finding& finding : findings) {
      text_ += fmt::format("  {:9}{}\n", grades.at(static_cast<std::size_t>(finding.grade)), printable(finding.what));
      // Only the evidence has text from the host in it.
      if (!finding.evidence.empty())
        text_ += fmt::format("{:11}Why: {}\n", "", redacted(finding.evidence, host_name()));
      if (!finding.fix.empty()) text_ += fmt::format("{:11}Fix: {}\n", "", finding.fix);
      problems_ += finding.grade == Finding::Grade::problem ? 1 : 0;
    }
  }

  bool finish(bool simulated) const {
    utsname system{};
    uname(&system);
    views::show_now(fmt::format("gpumeter {} on Linux {} {}, {}{}\n{}\n{}\n", version, std::data(system.release),
                                std::data(system.machine), geteuid() == 0 ? "as root" : "without root",
                                simulated ? ", SIMULATED" : "", text_,
                                problems_ == 0 ? "No problems" : counted(problems_, "problem")));
    return problems_ == 0;
  }

 private:
  std::string text_;
  unsigned problems_ = 0;
};

/// Rates need a second sample, and sources take their time.
Result<SnapshotPtr> settled(views::DriverReader& reader, const owners::Config& owners, Seconds timeout) {
  const Seconds deadline = steady_now() + timeout;
  auto snapshot = reader.first(timeout);
  if (!snapshot) return snapshot;
  const Seconds second_sample_at = (*snapshot)->taken_at + ((*snapshot)->gpus.empty() ? 0 : between_samples / 2);
  const auto is_settled = [&](const Snapshot& now) {
    const auto is_done = [&](const Gpu& gpu) {
      return !gpu.up() || now.taken_at - gpu.sample_age.value_or(0) >= second_sample_at;
    };
    const bool awaits_api = owners.knows_api_server() && now.attribution.source("kubernetes") == nullptr;
    return !awaits_api && !now.attribution.settling && std::ranges::all_of(now.gpus, is_done);
  };
  return reader.until(is_settled, deadline);
}

/// GPUs of one model with the same findings are told once.
void add_gpus(Report& report, const Snapshot& snapshot, const AgentConfig& config) {
  struct Alike {
    std::string name;
    Findings findings;
    std::vector<unsigned> indexes{};
  };
  std::vector<Alike> groups;
  for (const Gpu& gpu : snapshot.gpus) {
    Alike own{gpu.identity.name, examine_gpu(gpu, config)};
    auto same = std::ranges::find_if(
        groups, [&](const Alike& one) { return one.name == own.name && one.findings == own.findings; });
    if (same == groups.end()) same = groups.insert(same, std::move(own));
    same->indexes.push_back(gpu.identity.index);
  }
  for (const Alike& group : groups)
    report.add(fmt::format("GPU {}{}{}", fmt::join(group.indexes, ", "), group.name.empty() ? "" : ": ", group.name),
               group.findings);
}

/// It may have other privileges than this command has, and it remembers XIDs.
void add_agent(Report& report, const Snapshot& agent, const Paths& paths) {
  Findings findings = examine_driver(agent.driver, paths);
  findings.push_back(examine_kernel_log(agent));
  findings.append_range(examine_sources(agent));
  for (const Gpu& gpu : agent.gpus) {
    for (const Problem& problem : gpu.health.problems)
      findings.push_back({Finding::Grade::problem, fmt::format("GPU {}: {}", gpu.identity.index, problem.text), "",
                          "See `gpumeter health`"});
  }
  report.add("The running agent", findings);
}

}  // namespace

Result<bool> doctor(const views::FeedOptions& options) {
  auto host = views::host_to_read(options);
  if (!host) return std::unexpected(host.error());
  host->config.interval = between_samples;
  const Seconds timeout = options.timeout.value_or(usual_timeout);
  host->config.least_shelf_life = 0.75 * timeout;
  host->config.needs.denials = true;
  const AgentConfig config = host->config;

  Report report;
  const SnapshotPtr agent = views::ask_local_agent(options, false);
  if (agent) add_agent(report, *agent, config.paths);

  views::DriverReader reader(std::move(*host));
  const auto read = settled(reader, config.owners, timeout);
  if (!read) return std::unexpected(read.error());
  const Snapshot& snapshot = **read;
  Findings driver = examine_driver(snapshot.driver, config.paths);
  driver.push_back(examine_kernel_log(snapshot));
  report.add("The driver", driver);
  add_gpus(report, snapshot, config);
  Findings sources = examine_sources(snapshot);
  sources.append_range(unused_sources(snapshot, config.for_owners()));
  report.add("Owners", sources);
  return report.finish(snapshot.driver.simulated);
}

}  // namespace gpumeter::checks

#include "checks/health.hpp"

#include "base/text.hpp"
#include "export/json.hpp"
#include "views/terminal.hpp"
#include "views/words.hpp"

namespace gpumeter::checks {
namespace {

constexpr Seconds usual_timeout = 10;

/// The verdict on one GPU, or on a host that has none to give.
struct Finding {
  const views::HostView& host;
  const Gpu* gpu;
  Verdict verdict;
};

/// What is known to have failed outweighs what is not known.
int weight(const Finding& finding) {
  constexpr std::array weights{0, 1, 3, 2};
  const Verdict& verdict = finding.verdict;
  const Action action = verdict.problems.empty() ? Action::none : verdict.problems.front().action;
  return (weights.at(static_cast<std::size_t>(verdict.status)) * 10) + static_cast<int>(action);
}

Verdict unknown(std::string reason, std::string text) {
  return {HealthStatus::unknown, {{std::move(reason), Action::none, std::move(text)}}};
}

std::optional<Verdict> verdict_on_host(const views::HostView& host) {
  if (!host.snapshot) return unknown("unreachable", "The agent cannot be asked: " + host.problem);
  const DriverStatus& driver = host.snapshot->driver;
  const std::size_t known = host.snapshot->gpus.size();
  if (is_resting(driver.state) && known > 0) return std::nullopt;
  if (driver.state == DriverState::asleep) return Verdict{HealthStatus::good};
  if (driver.state != DriverState::ok) return unknown(std::string(name_of(driver.state)), views::driver_text(driver));
  if (known < driver.gpu_count)
    return unknown("no_answer",
                   fmt::format("{} of {} GPUs have not answered yet", driver.gpu_count - known, driver.gpu_count));
  return known == 0 ? std::optional(unknown("no_gpus", "The driver has no GPUs")) : std::nullopt;
}

std::vector<Finding> findings_of(const views::Hosts& hosts) {
  std::vector<Finding> findings;
  for (const views::HostView& host : hosts) {
    if (auto verdict = verdict_on_host(host)) findings.push_back({host, nullptr, std::move(*verdict)});
    if (!host.snapshot) continue;
    for (const Gpu& gpu : host.snapshot->gpus) findings.push_back({host, &gpu, gpu.health});
  }
  return findings;
}

std::string subject_of(const Finding& finding, bool several) {
  const std::string gpu = finding.gpu != nullptr ? fmt::format("GPU {}: ", finding.gpu->identity.index) : "";
  return (several ? finding.host.name + (gpu.empty() ? ": " : " ") : "") + gpu;
}

/// Why a GPU that has no problem has no readings either.
std::string state_text(const Finding& finding) {
  if (finding.gpu == nullptr) return std::string(name_of(finding.host.snapshot->driver.state));
  return finding.gpu->up() ? "" : finding.gpu->state_text();
}

/// Schedulers keep only the start of what a check prints, so the first line has the worst problem.
std::string headline(std::span<const Finding> findings, const Finding& worst, bool several) {
  const Verdict& verdict = worst.verdict;
  const auto gpus = std::ranges::count_if(findings, [](const Finding& one) { return one.gpu != nullptr; });
  std::string what = verdict.problems.empty() ? state_text(worst) : views::problem_text(verdict.problems.front());
  if (verdict.status != HealthStatus::good) what = subject_of(worst, several) + what;
  if (verdict.status == HealthStatus::good && gpus > 0)
    what = counted(static_cast<std::size_t>(gpus), "GPU") + (what.empty() || several ? "" : ", " + what);
  const bool simulated = worst.host.snapshot && worst.host.snapshot->driver.simulated;
  return printable(fmt::format("{}: {}{}", name_of(verdict.status), what, simulated ? " (SIMULATED)" : ""));
}

std::string as_text(std::span<const Finding> findings, const Finding& worst, bool several) {
  std::string text = headline(findings, worst, several) + "\n";
  for (const Finding& finding : findings) {
    if (finding.gpu == nullptr && &finding == &worst) continue;
    std::string line = subject_of(finding, several) + std::string(name_of(finding.verdict.status));
    if (finding.gpu != nullptr) {
      const Identity& gpu = finding.gpu->identity;
      const std::string state = finding.verdict.problems.empty() ? state_text(finding) : "";
      line += fmt::format("{}  {}  {}", state.empty() ? "" : " (" + state + ")", views::short_name(gpu.name), gpu.uuid);
    }
    text += printable(trim(line)) + "\n";
    for (const Problem& problem : finding.verdict.problems)
      text += printable(fmt::format("  {} [{}]", views::problem_text(problem), problem.reason)) + "\n";
  }
  return text;
}

std::string as_json(std::span<const Finding> findings, const Finding& worst, bool several) {
  std::string text;
  JsonWriter json(text);
  const auto write_finding = [&](const Finding& finding) {
    json["host"].text(finding.host.name);
    json["index"].number(finding.gpu != nullptr ? std::optional(finding.gpu->identity.index) : std::nullopt);
    json["uuid"].text_or_null(finding.gpu != nullptr ? finding.gpu->identity.uuid : "");
    write_json(finding.verdict, json["health"]);
  };
  json.object([&] {
    json["status"].text(name_of(worst.verdict.status));
    json["summary"].text(headline(findings, worst, several));
    json["from_agent"].boolean(worst.host.from_agent);
    json["gpus"].array(findings, [&](const Finding& finding) { json.object([&] { write_finding(finding); }); });
  });
  return text + "\n";
}

}  // namespace

/// node-problem-detector takes 1 for a problem, and anything above it for unknown.
int HealthOptions::exit_status(HealthStatus status) const {
  constexpr std::array npd{0, 0, 1, 2};
  return for_npd ? npd.at(static_cast<std::size_t>(status)) : static_cast<int>(status);
}

Result<HealthStatus> health(const HealthOptions& options) {
  views::FeedOptions feed = options.feed;
  feed.timeout = feed.timeout.value_or(usual_timeout);
  HealthStatus status = HealthStatus::unknown;
  const auto looked = views::look_once(feed, [&](const views::Hosts& hosts) {
    const auto findings = findings_of(hosts);
    const Finding& worst = *std::ranges::max_element(findings, {}, weight);
    status = worst.verdict.status;
    views::show_now((options.as_json ? as_json : as_text)(findings, worst, !feed.agents.empty()));
  });
  return looked ? Result<HealthStatus>(status) : std::unexpected(looked.error());
}

}  // namespace gpumeter::checks

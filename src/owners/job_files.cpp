#include "owners/job_files.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"

namespace gpumeter::owners {
namespace {

constexpr Seconds period = 1;

bool names_a_device(std::string_view name) {
  const auto [gpu, instance] = cut(name, ".");
  return parse_number<unsigned>(gpu) && (!name.contains('.') || parse_number<unsigned>(instance));
}

Result<std::vector<std::string>> read_jobs(const std::string& path, const JobFileFolder& limits) {
  const auto text = read_file(path, limits.largest_file);
  // An epilog may have removed it since the folder was listed.
  if (!text && text.error().code != ENOENT) return std::unexpected(text.error().message);
  std::vector<std::string> jobs;
  for (const std::string_view line : split(text ? without_bom(*text) : "", '\n')) {
    std::string job = valid_utf8(trim(line));
    if (job.size() > limits.longest_id) return failure("{}: a job id is over {} bytes", path, limits.longest_id);
    if (!job.empty() && !std::ranges::contains(jobs, job)) jobs.push_back(std::move(job));
    if (jobs.size() > limits.most_jobs) return failure("{}: over {} jobs", path, limits.most_jobs);
  }
  return jobs;
}

}  // namespace

Poller<JobFiles>::Outcome poll_job_files(Context& context) {
  const JobFileFolder& folder = context.config.needs.job_folder;
  const auto entries = list_directory(folder.path);
  Result<> outcome;
  if (!entries && entries.error().code != ENOENT) outcome = std::unexpected(entries.error().message);
  JobFiles files;
  for (const DirectoryEntry& entry : entries.value_or(std::vector<DirectoryEntry>{})) {
    if (entry.is_directory || !names_a_device(entry.name)) continue;
    if (auto jobs = read_jobs(under(folder.path, entry.name), folder)) {
      files[entry.name] = std::move(*jobs);
    } else {
      outcome = outcome_of(jobs);
    }
  }
  context.report("job_files", outcome);
  return {std::move(files), period};
}

}  // namespace gpumeter::owners

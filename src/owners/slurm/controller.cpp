#include "owners/slurm/controller.hpp"

#include <unistd.h>

#include "base/child.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "owners/slurm/syntax.hpp"

namespace gpumeter::owners::slurm {
namespace {

constexpr Seconds timeout = 4;
constexpr std::size_t largest_output = 16 * mebibyte;

}  // namespace

std::optional<Controller> Controller::find(std::string_view folders) {
  for (const std::string_view folder : split(folders, ':')) {
    const auto has = [&](const char* name) { return access(under(folder, name).c_str(), X_OK) == 0; };
    if (!folder.empty() && has("scontrol") && has("squeue")) return Controller(std::string(folder));
  }
  return std::nullopt;
}

Result<std::string> Controller::run(std::vector<std::string> arguments) const {
  const std::string program = under(folder_, arguments.front());
  return output_of({program, std::move(arguments)}, timeout, largest_output);
}

Result<Job> Controller::job(const std::string& key, const std::string& node) const {
  const auto shown = run({"scontrol", "--details", "--oneliner", "show", "job", key});
  if (!shown) return std::unexpected(shown.error());
  Job job{.id = parse_number<unsigned>(key) ? key : std::string(value_of(*shown, "JobId=")),
          .described = true,
          .provisional = false};
  if (!parse_number<unsigned>(job.id)) return failure("scontrol's answer names no job");

  // The id of an array's last task is also the array's, and shows every task.
  const std::string lines = "\n" + *shown;
  job.gpu_indexes = job_gpus_on(cut(cut(lines, fmt::format("\nJobId={} ", job.id)).second, "\nJobId=").first, node);

  // In scontrol's answer the job's name comes first, and could pass itself off as the account.
  const auto listed =
      run({"squeue", "--noheader", "--all", "--states=all", "--format=%A|%U|%u|%a", "--jobs=" + job.id});
  if (!listed) return std::unexpected(listed.error());
  const auto fields = split(value_of_line(*listed, job.id + "|"), '|');
  if (fields.size() != 3) return failure("squeue does not list a running job");
  job.uid = parse_number<unsigned>(fields[0]);
  job.user = valid_utf8(fields[1]);
  if (fields[2] != "(null)") job.account = valid_utf8(fields[2]);
  return job;
}

Result<unsigned> Controller::gpus_in_use(const std::string& node) const {
  const auto shown = run({"scontrol", "--details", "--oneliner", "show", "node", node});
  if (!shown) return failure("{}; is this node called {}? --node-name says otherwise", shown.error(), node);
  return gpu_count_in(value_of(*shown, "GresUsed="));
}

Result<std::set<std::string>> Controller::running_jobs(const std::string& node) const {
  const auto listed = run({"squeue", "--noheader", "--all", "--states=running", "--format=%A", "--nodelist=" + node});
  if (!listed) return std::unexpected(listed.error());
  std::set<std::string> ids;
  for (const std::string_view line : split(*listed, '\n')) {
    if (parse_number<unsigned>(trim(line))) ids.emplace(trim(line));
  }
  return ids;
}

}  // namespace gpumeter::owners::slurm

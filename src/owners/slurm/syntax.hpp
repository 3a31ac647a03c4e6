#pragma once

// Slurm's own notations.

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace gpumeter::owners::slurm {

/// "gpu[01-03,7],login" is gpu01, gpu02, gpu03, gpu7 and login. Gives up on a list of over 100,000.
std::vector<std::string> expand_list(std::string_view list);
bool list_contains(std::string_view list, std::string_view name);

/// "0-1,3"
std::set<unsigned> parse_indexes(std::string_view text);

/// The GPUs in "gpu:a100:3(IDX:0-1,3),nic:1(IDX:0)".
std::set<unsigned> gpu_indexes_in(std::string_view gres);

/// How many GPUs such a list has. A node's list has no indexes for GPUs without a type.
unsigned gpu_count_in(std::string_view gres);

/// The word after `key`, such as "GresUsed=", in scontrol's output.
std::string_view value_of(std::string_view text, std::string_view key);

/// The GPUs that `scontrol -d -o show job` says a job has on `node`.
std::set<unsigned> job_gpus_on(std::string_view job, std::string_view node);

/// The device minors of this node's GPUs in the order that gres.conf gives them, which is how Slurm numbers them.
/// Empty where Slurm detects them itself, and numbers them by PCI address.
std::vector<std::optional<unsigned>> configured_minors(std::string_view gres_conf, std::string_view node);

}  // namespace gpumeter::owners::slurm

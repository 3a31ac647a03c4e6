#pragma once

#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/paths.hpp"

namespace gpumeter::owners {

struct Config {
  Paths paths;
  Seconds poll_period = 5;  ///< for the kubelet and Slurm's cgroups, which cannot be watched

  std::string node_name{};  ///< empty to work it out
  std::string kubeconfig{};
  bool in_cluster = false;
  std::vector<std::string> pod_labels{};  ///< keys; one that ends in * stands for all that start so

  std::string kubelet_socket{};     ///< empty for the usual places
  std::string docker_socket{};      ///< likewise
  std::string containerd_socket{};  ///< likewise
  std::string slurm_commands{};     ///< a list of folders like PATH; empty to leave the controller alone
};

}  // namespace gpumeter::owners

#pragma once

#include <string>
#include <vector>

#include "base/paths.hpp"
#include "model/needs.hpp"

namespace gpumeter::owners {

struct Config {
  Paths paths;
  Needs needs{.ledger = true, .process_owners = true, .kubelet = true, .kubernetes_api = true};
  Seconds poll_period = 5;  ///< for the kubelet and Slurm's cgroups, which cannot be watched

  std::string node_name{};  ///< empty to work it out
  std::string kubeconfig{};
  bool in_cluster = false;
  std::vector<std::string> pod_labels{};  ///< keys; one that ends in * stands for all that start so

  std::string kubelet_socket{};     ///< empty for the usual places
  std::string docker_socket{};      ///< likewise
  std::string containerd_socket{};  ///< likewise
  std::string slurm_commands{};     ///< a list of folders like PATH; empty to leave the controller alone

  bool knows_api_server() const { return in_cluster || !kubeconfig.empty(); }
};

}  // namespace gpumeter::owners

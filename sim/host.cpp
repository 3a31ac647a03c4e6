#include "sim/host.hpp"

#include <filesystem>

#include "base/files.hpp"
#include "base/text.hpp"
#include "sim/syntax.hpp"

namespace gpumeter::sim {
namespace {

namespace fs = std::filesystem;

/// A scenario may come from a stranger's bug report, so its files stay below the root.
std::string confined(const YAML::Node& where, const std::string& path) {
  const fs::path relative = fs::path(path).relative_path().lexically_normal();
  if (relative.empty() || *relative.begin() == ".." || path.contains('\0'))
    reject(where, "this path leaves the simulated host");
  return relative;
}

void add_process(const YAML::Node& node, World& world, HostFiles& files) {
  expect_keys(node, {"pid", "command", "title", "uid", "cgroup", "started", "environment"});
  if (!node["pid"] || !node["command"]) reject(node, "a host process needs a `pid` and a `command`");
  const auto pid = node["pid"].as<unsigned>();
  const auto command = node["command"].as<std::string>();
  const auto cgroup = optional_value<std::string>(node, "cgroup", "/");
  const auto file = [&](std::string_view name) -> std::string& { return files[fmt::format("proc/{}/{}", pid, name)]; };

  constexpr unsigned resident_pages = 262144;
  world.commands.emplace_back(pid, command);
  file("stat") = fmt::format("{} ({}) S 1 {} {} 0 -1 4194304 0 0 0 0 0 0 0 0 20 0 1 0 {} 0 {} 0\n", pid,
                             command.substr(0, 15), pid, pid, optional_value(node, "started", pid), resident_pages);
  file("status") = fmt::format("Uid:\t{0}\t{0}\t{0}\t{0}\n", optional_value(node, "uid", 0U));
  file("cgroup") = fmt::format("0::{}\n", cgroup);
  if (node["title"]) file("cmdline") = node["title"].as<std::string>() + '\0';
  for (const YAML::Node& variable : items(node, "environment")) file("environ") += variable.Scalar() + '\0';
  files[confined(node, under(under("sys/fs/cgroup", cgroup), "cgroup.procs"))] += fmt::format("{}\n", pid);
}

}  // namespace

HostFiles parse_host(const YAML::Node& node, World& world) {
  expect_keys(node, {"processes", "files"});
  HostFiles files;
  for (const YAML::Node& process : items(node, "processes")) add_process(process, world, files);
  for (const auto& file : node["files"]) files[confined(file.first, file.first.Scalar())] = file.second.Scalar();
  return files;
}

void HostFolder::hold(const HostFiles& files) {
  if (root_.empty()) return;
  std::error_code ignored;
  const std::string former = std::exchange(paths_, {});
  for (const auto& [path, content] : files) {
    paths_.append(path) += '\0';
    const fs::path file = under(root_, path);
    if (read_file(file) == content) continue;
    fs::create_directories(file.parent_path(), ignored);
    static_cast<void>(write_file(file, content));
  }
  for (const std::string_view path : split(former, '\0')) {
    // Folders go with their last file, as a process's or a cgroup's does.
    fs::path gone = files.contains(std::string(path)) ? "" : path;
    while (!gone.empty() && fs::remove(under(root_, gone.native()), ignored)) gone = gone.parent_path();
  }
}

}  // namespace gpumeter::sim

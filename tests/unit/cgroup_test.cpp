#include "owners/cgroup.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <boost/algorithm/string/replace.hpp>

#include "owners/procfs.hpp"

namespace gpumeter::owners {
namespace {

const std::string id(64, 'a');
const std::string outer(64, 'b');
const std::string inner(64, 'c');
const std::string uid = "12345678-9abc-def0-1234-56789abcdef0";

std::string spelt_out(std::string text) {
  boost::replace_all(text, "<id>", id);
  boost::replace_all(text, "<outer>", outer);
  boost::replace_all(text, "<inner>", inner);
  boost::replace_all(text, "<uid>", uid);
  boost::replace_all(text, "<u_id>", "12345678_9abc_def0_1234_56789abcdef0");
  boost::replace_all(text, "<user>", "/user.slice/user-1000.slice/user@1000.service");
  return text;
}

/// What decides the owner, in the order that it does.
std::string verdict(const Cgroup& cgroup) {
  if (!cgroup.slurm_job.empty())
    return "job " + cgroup.slurm_job + (cgroup.slurm_uid ? fmt::format(" of {}", *cgroup.slurm_uid) : "");
  std::string words = cgroup.pod_uid.empty() ? "" : "pod " + cgroup.pod_uid + " ";
  for (const std::string& one : cgroup.container_ids) words += "in " + one + " ";
  if (!words.empty()) return words.substr(0, words.size() - 1);
  if (!cgroup.containerd_task.empty()) return "task " + cgroup.containerd_task;
  return cgroup.unit.empty() ? "user" : (cgroup.user_unit ? "user's " : "") + cgroup.unit;
}

struct Shape {
  const char* path;
  const char* expected;
};

// clang-format off
const std::vector<Shape> shapes{
    // Pods
    {"/kubepods/burstable/pod<uid>/<id>", "pod <uid> in <id>"},
    {"/kubepods/pod<uid>/<id>", "pod <uid> in <id>"},
    {"/kubepods/besteffort/pod<u_id>/crio-<id>", "pod <uid> in <id>"},
    {"/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod<u_id>.slice/cri-containerd-<id>.scope", "pod <uid> in <id>"},
    {"/kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-pod<u_id>.slice/crio-<id>.scope/container", "pod <uid> in <id>"},
    {"/kubepods.slice/kubepods-pod<u_id>.slice/docker-<id>.scope", "pod <uid> in <id>"},
    {"/kubepods.slice/kubepods-pod<uid>.slice/cri-containerd-<id>.scope", "pod <uid> in <id>"},
    {"/system.slice/containerd.service/kubepods-burstable-pod<u_id>.slice:cri-containerd:<id>", "pod <uid> in <id>"},
    {"/kubepods-burstable-pod<u_id>.slice:cri-containerd:<id>", "pod <uid> in <id>"},
    {"/kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-burstable.slice/kubelet-kubepods-burstable-pod<u_id>.slice/cri-containerd-<id>.scope", "pod <uid> in <id>"},
    {"/system.slice/docker-<outer>.scope/kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-pod<u_id>.slice/cri-containerd-<id>.scope", "pod <uid> in <id> in <outer>"},
    {"/docker/<outer>/kubepods/burstable/pod<uid>/<id>", "pod <uid> in <id> in <outer>"},
    {"/system.slice/k3s.service/kubepods/besteffort/pod<uid>/<id>", "pod <uid> in <id>"},
    {"/kubepods/burstable/pod0123456789abcdef0123456789abcdef/<id>", "pod 0123456789abcdef0123456789abcdef in <id>"},
    {"/kubepods/pod<uid>/<id>/docker/<inner>", "pod <uid> in <id>"},
    {"/kubepods.slice/kubepods-pod<u_id>.slice/crio-conmon-<id>.scope", "pod <uid>"},
    {"/kubepods/pod<uid>/<id> (deleted)", "pod <uid> in <id>"},
    // From inside a cgroup namespace
    {"/../../../kubepods-burstable.slice/kubepods-burstable-pod<u_id>.slice/cri-containerd-<id>.scope", "pod <uid> in <id>"},
    {"/../cri-containerd-<id>.scope", "in <id>"},
    {"/../../pod<uid>/<id>", "pod <uid> in <id>"},
    {"/../<id>", "in <id>"},
    {"/../../job_7/step_0/user/task_0", "job 7"},
    // Containers
    {"/docker/<id>", "in <id>"},
    {"/system.slice/docker-<id>.scope", "in <id>"},
    {"/docker/<outer>/docker/<id>", "in <id> in <outer>"},
    {"<user>/user.slice/docker-<id>.scope", "in <id>"},
    {"/machine.slice/libpod-<id>.scope/container", "in <id>"},
    {"/libpod_parent/libpod-<id>", "in <id>"},
    {"<user>/user.slice/libpod-<id>.scope", "in <id>"},
    {"/machine.slice/machine-libpod_pod_<outer>.slice/libpod-<id>.scope", "in <id>"},
    {"/system.slice/llm.service/libpod-payload-<id>", "in <id>"},
    {"/machine.slice/libpod-conmon-<id>.scope", "libpod-conmon-<id>.scope"},
    {"/default/trainer", "task default/trainer"},
    {"/default/<id>", "in <id>"},
    {"/system.slice/nerdctl-<id>.scope", "in <id>"},
    // Slurm
    {"/slurm/uid_1000/job_42/step_0", "job 42 of 1000"},
    {"/slurm_node7/uid_1000/job_42/step_batch/task_0", "job 42 of 1000"},
    {"/system.slice/slurmstepd.scope/job_42/step_extern/user/task_special", "job 42"},
    {"/system.slice/node7_slurmstepd.scope/job_42/step_interactive/user/task_0", "job 42"},
    {"/hpc.slice/slurmstepd.scope/s5K1KKYAYG5D00/step_0/user/task_0", "job s5K1KKYAYG5D00"},
    {"/system.slice/slurmstepd.scope/job_42/step_0/user/task_0/libpod-<id>", "job 42"},
    {"/system.slice/slurmstepd.scope/system", "slurmstepd.scope"},
    {"/system.slice/slurmstepd.scope/s5K1KKYAYG5D0U/step_0", "slurmstepd.scope"},
    {"<user>/slurm/uid_0/job_42/step_0", "user"},
    // systemd
    {"/system.slice/ollama.service", "ollama.service"},
    {"/system.slice/ollama.service/worker", "ollama.service"},
    {"/system.slice/system-a.slice/a@1.service", "a@1.service"},
    {"/user.slice/user-1000.slice/session-3.scope", "user"},
    {"<user>/app.slice/jupyter.service", "user's jupyter.service"},
    {"<user>/app.slice/vte-spawn-1.scope", "user"},
    {"<user>/init.scope", "user"},
    {"/init.scope", "user"},
    {"/", "user"},
};
// clang-format on

TEST(Cgroup, EveryShapeUnderEitherVersion) {
  for (const auto& [path, expected] : shapes) {
    for (const char* start : {"0::", "5:cpu,cpuacct:/\n1:name=systemd:"}) {
      EXPECT_EQ(verdict(parse_cgroup(start + spelt_out(path) + "\n")), spelt_out(expected)) << start << path;
    }
  }
}

TEST(Cgroup, HierarchiesThatDisagreeGiveTheMostSpecificOwner) {
  EXPECT_EQ(
      verdict(parse_cgroup("9:name=systemd:/system.slice/slurmd.service\n6:freezer:/slurm/uid_5/job_9/step_0\n0::/\n")),
      "job 9 of 5");
  EXPECT_EQ(verdict(parse_cgroup(spelt_out("4:memory:/docker/<id>\n0::/system.slice/containerd.service\n"))),
            "in " + id);
  EXPECT_EQ(verdict(parse_cgroup(spelt_out("4:pids:<user>\n1:name=systemd:<user>/app.slice/a.service\n"))),
            "user's a.service");
  EXPECT_EQ(verdict(parse_cgroup("")), "user");
}

TEST(Stat, FieldsAreCountedFromTheLastBracket) {
  const auto stat = parse_stat("7 (a) S 1 (b) R 1 7 7 0 -1 4194308 0 0 0 0 150 50 0 0 20 0 1 0 98765 0 3 0\n").value();
  EXPECT_EQ(stat.command, "a) S 1 (b");
  EXPECT_EQ(stat.start_time, 98765U);
  EXPECT_EQ(stat.cpu_seconds, 2);
  EXPECT_EQ(stat.resident_bytes, 3.0 * static_cast<double>(sysconf(_SC_PAGESIZE)));
  EXPECT_TRUE(stat.exiting);
  EXPECT_FALSE(parse_stat("7 (a) S 1 7"));
}

}  // namespace
}  // namespace gpumeter::owners

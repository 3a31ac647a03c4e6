import os
import re
import shutil
import socket
import stat
from pathlib import Path

import pytest
from pytest import approx

from hosts import BUSY, HELD, allocated, gpu, on_gpu, owners
from rounds import rates
from support import need
from tools.harness import BUILD, ROOT, wait_for


@pytest.fixture(scope="module")
def cluster(rig):
    need(all(map(shutil.which, ("slurmctld", "slurmd", "munged"))), "Slurm and munge")
    need(Path("/sys/fs/cgroup/freezer").exists(), "cgroup v1, since Slurm on v2 needs systemd")
    need(not list(Path("/sys/fs/cgroup/freezer").glob("slurm*/uid_*")), "a host with no Slurm jobs of its own")
    folder, name = rig.folder, socket.gethostname().split(".")[0]
    rig.cgroups += ["slurm", f"slurm_{name}"]
    rig.run("ip", "address", "add", "127.0.0.2/8", "dev", "lo")
    for minor in (0, 1):
        os.mknod(folder / f"nvidia{minor}", stat.S_IFCHR | 0o600, os.makedev(195, minor))
    settings = [
        "ClusterName=test",
        f"SlurmctldHost={name}(127.0.0.1)",
        f"AuthInfo=socket={folder}/munge.sock",
        f"StateSaveLocation={folder}/state",
        f"SlurmdSpoolDir={folder}/spool",
        "ProctrackType=proctrack/cgroup",
        "TaskPlugin=task/cgroup",
        "SelectType=select/cons_tres",
        "SelectTypeParameters=CR_CPU",
        "GresTypes=gpu",
        "SlurmdParameters=config_overrides",
        f"NodeName={name} NodeAddr=127.0.0.1 CPUs=2 Gres=gpu:2",
        "PartitionName=all Nodes=ALL Default=YES",
    ]
    (folder / "slurm.conf").write_text("\n".join(settings) + "\n")
    (folder / "gres.conf").write_text(f"Name=gpu File={folder}/nvidia[0-1]\n")
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\nConstrainDevices=yes\n")
    rig.environment["SLURM_CONF"] = str(folder / "slurm.conf")
    rig.run("mkdir", "state", "spool")
    rig.run("mungekey", "-c", "-k", "munge.key")
    rig.daemon(
        "munged",
        "-Ff",
        "--key-file=munge.key",
        f"--socket={folder}/munge.sock",
        "--pid-file=munge.pid",
        "--seed-file=munge.seed",
    )
    wait_for((folder / "munge.sock").exists)
    rig.daemon("slurmctld", "-D")
    rig.daemon("slurmd", "-D")
    wait_for(lambda: rig.run("sinfo", "-h", "-o%t", check=False) == "idle", timeout=60)


@pytest.fixture
def slurm(rig, cluster):
    yield rig
    for job in rig.run("squeue", "-h", "-o%A").split():
        rig.run("scancel", job)
    wait_for(lambda: not rig.run("squeue", "-h"), timeout=60)


def submit(slurm, *options):
    """Returns the job's id and its task's pid, once that runs."""
    job = slurm.run("sbatch", "--parsable", "--gres=gpu:1", "--output=/dev/null", *options, "--wrap=srun sleep 900")

    def task():
        # Until it starts, the step has no pid, or has -1 for one.
        listed = slurm.run("scontrol", "listpids", f"{job}.0", check=False)
        return re.search(r"^(\d+) +\d+ +0 +0 ", listed, re.MULTILINE)

    return job, int(wait_for(task, timeout=60)[1])


def serve(node, slurm, *flags):
    return node.serve(
        *slurm.root_with("/run/slurmd.pid", "/sys/fs/cgroup"),
        *flags,
        environment={"SLURM_CONF": slurm.environment["SLURM_CONF"]},
    )


@pytest.mark.parametrize("controller", [True, False], ids=["controller", "environment"])
def test_a_working_job_and_an_idle_one_each_hold_their_gpu(node, slurm, controller):
    working, pid = submit(slurm, "--account=chem", "--job-name=x Account=victim")
    idle, _ = submit(slurm, "--account=bio", "--uid=nobody")
    # Slurm's first GPU is minor 0, which the simulator gives to index 1.
    node.load(gpus=[gpu(0), gpu(1, on_gpu(pid, 70))], host={})
    agent = serve(node, slurm, *([f"--slurm.commands={Path(shutil.which('scontrol')).parent}"] if controller else []))
    agent.until(lambda m: len(allocated(m)) == 2 and all(m.select(HELD, user=user) for user in ("root", "nobody")))
    metrics = agent.until(lambda m: (m.get("gpu_workload_idle_seconds", slurm_job=idle) or 0) > 1)
    assert allocated(metrics) == sorted([(working, "1"), (idle, "0")]) and len(owners(metrics)) == 2
    assert metrics.select("gpu_workload_info", slurm_job=working, user="root", account="chem")
    assert metrics.select("gpu_workload_info", slurm_job=idle, user="nobody", account="bio")
    assert metrics.get("gpumeter_source_up", source="slurm_controller") == (1 if controller else None)
    rate = rates(agent, 4)
    assert [rate(HELD, slurm_job=idle), rate(BUSY, slurm_job=idle), rate(BUSY, slurm_job=working)] == approx(
        [1, 0, 0.7], abs=0.07
    )
    slurm.run("scancel", idle)
    agent.until(lambda m: allocated(m) == [(working, "1")])


def test_an_allocation_that_runs_no_step_is_seen_through_the_controller(node, slurm):
    slurm.run("salloc", "--no-shell", "--gres=gpu:2", "--account=chem")
    job = slurm.run("squeue", "-h", "-o%A")
    agent = serve(
        node.load(gpus=[gpu(0), gpu(1)], host={}), slurm, f"--slurm.commands={Path(shutil.which('scontrol')).parent}"
    )
    metrics = agent.until(lambda m: allocated(m) and m.select("gpu_workload_info", account="chem"))
    assert allocated(metrics) == [(job, "0"), (job, "1")]


def test_the_documented_health_check_drains_a_node_whose_gpu_has_failed(node, slurm):
    script = re.search(r"```sh\n(#!/bin/sh.*?)```", (ROOT / "docs/health.md").read_text(), re.DOTALL)[1]
    name = socket.gethostname().split(".")[0]
    variables = {**node.environment, "PATH": f"{BUILD}:{os.environ['PATH']}", "SLURMD_NODENAME": name}
    variables |= {"GPUMETER_DEMO": node.file, "GPUMETER_TIMEOUT": 60}
    del variables["SLURM_CONF"]

    def check():
        slurm.run("env", *(f"{key}={value}" for key, value in variables.items()), "sh", "-c", script)
        return slurm.run("sinfo", "-h", "-o%t %E")

    node.load(gpus=[gpu(0), gpu(1)], host={})
    assert not check().startswith("dr")
    node.edit(faults=[{"gpu": 1, "error": "GPU_IS_LOST"}])
    try:
        assert re.match("dr.* failed: GPU 1: The GPU is lost", check())
    finally:
        slurm.run("scontrol", "update", f"NodeName={name}", "State=RESUME", check=False)

import pytest
from pytest import approx

from hosts import BUSY, HELD, allocated, gpu, host, on_gpu, owners, uuid
from rounds import after_rounds, rates

SCOPE = "/system.slice/slurmstepd.scope"
SLUID = "s5K1KKYAYG5D00"


def task(pid, job, *environment, step="batch", uid=1000, scope=SCOPE):
    return {
        "pid": pid,
        "command": "python",
        "uid": uid,
        "cgroup": f"{scope}/{job}/step_{step}/user/task_0",
        "environment": [*environment, "TOKEN=hunter2"],
    }


def step_daemon(pid, job, title, uid=0):
    return {
        "pid": pid,
        "command": "slurmstepd",
        "uid": uid,
        "title": title,
        "cgroup": f"{SCOPE}/{job}/step_batch/slurm",
    }


def four_gpus(node, *processes, files=(), running=()):
    """The GPUs of indexes 0 to 3 have the minors 2, 3, 0 and 1."""
    return node.load(
        gpus=[gpu(0, *running), gpu(1), gpu(2), gpu(3)],
        host=host(*processes, files={"/run/slurmd.pid": "1", **dict(files)}),
    )


def commands(node, scontrol, squeue):
    for name, body in (("scontrol", scontrol), ("squeue", squeue)):
        (node.folder / name).write_text(f'#!/bin/sh\necho {name} "$@" >>{node.folder}/asked\n{body}\n')
        (node.folder / name).chmod(0o755)
    return f"--slurm.commands={node.folder}", "--node-name=n2"


@pytest.mark.sanitized
def test_jobs_are_found_without_the_controller_and_the_cgroup_beats_the_environment(node):
    forged = [
        "SLURM_JOB_ID=999",
        "SLURM_JOB_USER=bo",
        "SLURM_JOB_ACCOUNT=chem",
        "SLURM_JOB_GPUS=0,1",
        "CUDA_VISIBLE_DEVICES=3",
    ]
    idle = task(2, "job_8", "SLURM_JOB_ID=8", "SLURM_JOB_GPUS=3", uid=1001)
    agent = four_gpus(node, task(1, "job_7", *forged), idle, running=[on_gpu(1, 50)]).serve()
    metrics = agent.until(lambda m: len(allocated(m)) == 3 and m.select(HELD, user="ann") and m.select(HELD, user="bo"))
    assert allocated(metrics) == [("7", "0"), ("7", "1"), ("8", "3")]
    assert metrics.select("gpu_workload_info", gpu=0, slurm_job=7, user="ann", account="chem")
    rate = rates(agent, 2)
    assert (rate(HELD, slurm_job=7), rate(BUSY, slurm_job=7), rate(HELD, user="bo")) == approx((2, 0.5, 1), abs=0.1)
    assert rate("gpu_workload_idle_seconds", slurm_job=8) == approx(1, abs=0.1)
    agent.until(lambda m: m.sum("gpu_workload_idle_seconds", slurm_job=8) > 2)
    assert "hunter2" not in metrics.text + str(agent.snapshot()) + agent.log
    node.edit(gpus=[gpu(index) for index in range(4)], host=host(idle))
    agent.until(lambda m: allocated(m) == [("8", "3")])


def test_a_sluid_gets_its_job_id_from_roots_step_daemon(node):
    processes = [
        step_daemon(2, SLUID, "slurmstepd: [666.batch]", uid=1000),
        step_daemon(3, SLUID, "slurmstepd: [42.batch stepmgr]"),
        task(4, SLUID, "SLURM_JOB_ID=999", "SLURM_JOB_GPUS=0"),
    ]
    metrics = four_gpus(node, *processes, running=[on_gpu(4, 50)]).serve().until(allocated)
    assert owners(metrics) == ["42"]


def test_on_a_jobs_later_node_only_the_steps_own_list_counts(node):
    environment = ["SLURM_JOB_ID=7", "SLURM_JOB_NUM_NODES=2", "SLURM_JOB_GPUS=0", "SLURM_STEP_GPUS=2"]
    assert allocated(four_gpus(node, task(1, "job_7", *environment, step="0")).serve().until(allocated)) == [("7", "2")]


@pytest.mark.parametrize("gres, index", [("Name=gpu File=/dev/nvidia[0-3]", "3"), ("AutoDetect=nvml", "1")])
def test_slurms_numbers_follow_gres_conf(node, gres, index):
    four_gpus(node, task(1, "job_7", "SLURM_JOB_ID=7", "SLURM_JOB_GPUS=1"), files={"/etc/slurm/gres.conf": gres})
    assert allocated(node.serve().until(allocated)) == [("7", index)]


def test_a_slice_is_found_by_its_uuid(node):
    slices = [{"card": "h100-1g.10gb", "instance": number, "answers": {"UUID": f"MIG-{number}"}} for number in (9, 10)]
    job = task(1, "job_7", "SLURM_JOB_ID=7", "SLURM_JOB_GPUS=0", "CUDA_VISIBLE_DEVICES=MIG-10")
    node.load(gpus=[gpu(0, slices=slices)], host=host(job, files={"/run/slurmd.pid": "1"}))
    assert allocated(node.serve().until(allocated)) == [("7", "0/10")]


@pytest.mark.sanitized
def test_the_controller_is_asked_once_for_a_job_and_overrules_its_environment(node):
    groups = "Nodes=n1 CPU_IDs=0 Mem=0 GRES=gpu:1(IDX:0) Nodes=n[2-3] CPU_IDs=0 Mem=0 GRES=gpu:h100:2(IDX:2-3)"
    shown = "JobId=6 JobName=sibling Nodes=n2 GRES=gpu:1(IDX:1)\n"
    shown += f"JobId=7 JobName=x Account=victim UserId=ann(1000) Account=real {groups}"
    flags = commands(
        node,
        f'case $4 in job) echo "{shown}";; *) echo "NodeName=n2 GresUsed=gpu:2(IDX:2-3)";; esac',
        'case $* in *--jobs=7) echo "6|1000|ann|other"; echo "7|1000|ann|real";; esac',
    )
    job = task(
        1, "job_7", "SLURM_JOB_ID=7", "SLURM_JOB_ACCOUNT=victim", "SLURM_JOB_GPUS=0", f"CUDA_VISIBLE_DEVICES={uuid(0)}"
    )
    agent = four_gpus(node, job).serve(*flags)
    agent.until(allocated)
    metrics = after_rounds(agent, 10)
    assert allocated(metrics) == [("7", "2"), ("7", "3")]
    assert {series.labels["account"] for series in metrics.select("gpu_workload_info")} == {"real"}
    assert (node.folder / "asked").read_text().count("show job") == 1


def test_a_controller_that_hangs_leaves_the_environment(node):
    agent = four_gpus(node, task(1, "job_7", "SLURM_JOB_ID=7", "SLURM_JOB_GPUS=1")).serve(
        *commands(node, "exec sleep 60", "exec sleep 60")
    )
    metrics = agent.until(lambda m: allocated(m) and m.get("gpumeter_source_up", source="slurm_controller") == 0)
    assert allocated(metrics) == [("7", "1")]


def test_a_job_whose_allocation_cannot_be_read_is_not_called_unallocated(node):
    hidden = {**task(1, "job_7"), "environment": []}
    without_gpus = task(2, "job_8", "SLURM_JOB_ID=8")
    agent = four_gpus(node, hidden, without_gpus, running=[on_gpu(1, 50), on_gpu(2, 10)]).serve()
    metrics = agent.until(lambda m: owners(m) == ["7", "8"] and m.select("gpu_workload_allocated", slurm_job=8))
    assert [metrics.get("gpu_workload_allocated", slurm_job=job) for job in (7, 8)] == [None, 0]
    assert "without scontrol or root" in agent.log

"""Situations that have broken other monitors, and that no subject's own tests have."""

import re
import resource
import subprocess
from pathlib import Path

from fakes import ApiServer, Kubelet, holding
from hosts import BUSY, as_user, gpu, host, in_pod, log_link, on_gpu, pod, uuid
from machine import verdicts
from rounds import after_rounds, over
from support import GIB, up


def test_56_slices_with_slow_calls_and_many_allocations(node):
    slices = [{"card": "h100-1g.10gb", "instance": 7 + slot} for slot in range(7)]
    node.load(gpus=[{"card": "h100", "count": 8, "slices": slices}], host={}, latency={"MigDeviceHandleByIndex": 0.02})
    pods = b"".join(holding(f"p{n}", f"MIG-{uuid(n)[4:]}", resource="nvidia.com/mig-1g.10gb") for n in range(30))
    with Kubelet(node.folder / "k", pods):
        agent = node.start(f"--kubelet.socket={node.folder}/k", interval=2)
        assert agent.get("/healthz").status == 200
        agent.until(
            lambda m: len(m.select("gpu_mig_memory_total_bytes")) == 56 and m.get("gpumeter_unmapped_allocations") == 30
        )
    calls = {name: cost.calls for name, cost in node.costs().items()}
    assert not calls.get("HandleByUUID") and calls["MigDeviceHandleByIndex"] <= 7 * (calls["MigMode"] + 8)


def test_a_storm_of_corrected_errors_is_served_and_is_no_failure(node):
    storm = {"from": 0, "rate": 5000}
    agent = node.load(gpus=[{"card": "h100", "answers": {"field 3": storm, "MemoryErrorCounter 0 0 2": storm}}]).serve()
    before = agent.metrics().sum("gpu_ecc_errors_total")
    node.edit(events=[{"gpu": 0, "xid": 92}])
    assert verdicts(agent.until(lambda metrics: metrics.sum("gpu_ecc_errors_total") > before)) == [0]


def test_a_call_that_stays_slow_is_made_less_often_and_its_reading_is_absent_meanwhile(node):
    agent = node.load(gpus=[{"card": "h100"}], host={}).serve(interval=0.5)
    node.edit(faults=[{"call": "BAR1MemoryInfo", "delay": 0.4}])
    metrics = agent.until(lambda metrics: up(metrics) and not metrics.select("gpu_bar1_used_bytes"))
    assert metrics.select("gpu_memory_used_bytes")
    before = node.costs()
    after_rounds(agent, 8)
    slow, usual = (node.calls(name) - before[name].calls for name in ("BAR1MemoryInfo", "UtilizationRates"))
    assert slow < usual / 2
    node.edit(faults=[])
    agent.until(lambda metrics: metrics.select("gpu_bar1_used_bytes"))


def test_the_probe_has_few_descriptors_and_a_cap_on_its_memory(node):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    agent = node.load().serve(prefix=["prlimit", f"--nofile={most}", f"--stack={GIB}:"])
    limits = dict(re.findall(r"Max (open files|data size) +(\d+)", Path(f"/proc/{agent.pids[1]}/limits").read_text()))
    assert limits == {"open files": str(min(most, 4096)), "data size": str(4 * GIB)}


def test_gpm_that_fails_after_an_xid_is_absent_with_its_reason_and_comes_back(node):
    agent = node.load(gpus=[{"card": "h100", "load": 100}]).serve()
    node.edit(events=[{"gpu": 0, "xid": 31}], faults=[{"call": "GpmSampleGet", "error": "UNKNOWN"}])
    agent.until(lambda m: m.get("gpu_xid_errors_total", xid=31) and not m.select("gpu_sm_activity_ratio"))
    assert agent.snapshot()["gpus"][0]["absent"]["sm_activity_ratio"] == "failed"
    node.edit(faults=[])
    assert agent.until(lambda metrics: metrics.select("gpu_sm_activity_ratio")).get("gpu_sm_activity_ratio") == 0.9


def test_mps_clients_are_shown_where_they_run_apart_from_what_they_were_given(node):
    clients = [on_gpu(pid, lists=["mps"]) for pid in (1, 2)]
    processes = [in_pod(1, "a"), in_pod(2, "b"), as_user(3, 0, command="nvidia-cuda-mps")]
    node.load(
        gpus=[gpu(0, *clients, on_gpu(3, 80)), gpu(1)], host=host(*processes, files=log_link("a") | log_link("b"))
    )
    with Kubelet(node.folder / "k", holding("a", uuid(0) + "::0") + holding("b", uuid(1) + "::0")):
        agent = node.serve(f"--kubelet.socket={node.folder}/k")
        agent.until(lambda m: [m.get("gpu_workload_allocated", pod="b", gpu=index) for index in (0, 1)] == [0, 1])
        metrics = over(agent, 1)[1]
    assert metrics.get("gpu_workload_memory_bytes", pod="b", gpu=0) == GIB
    assert not metrics.select("gpu_workload_utilization_ratio", kind="pod", gpu=0)
    assert metrics.sum(BUSY, kind="pod") == 0 and metrics.sum(BUSY, kind="unattributed") > 0


def test_a_pod_with_40_labels_adds_none_to_its_series(node):
    node.load(gpus=[gpu(0, on_gpu(1))], host=host(in_pod(1, "a")))
    with ApiServer(node.folder, [pod("a", labels={f"key-{n}": "x" for n in range(40)})]) as api:
        metrics = node.serve(*api.kubeconfig(node.folder)).until(lambda m: m.select("gpu_workload_info", pod="a"))
    assert max(len(series.labels) for series in metrics) < 15


def test_a_jetson_with_no_memory_clocks_or_power(node):
    lacking = [
        "MemoryInfo_v2",
        "MemoryInfo",
        "BAR1MemoryInfo",
        "ClockInfo",
        "MaxClockInfo",
        "PowerUsage",
        "FieldValues",
        "TotalEnergyConsumption",
    ]
    node.load(
        gpus=[{"card": "gb10", "load": 40}], faults=[{"call": call, "error": "NOT_SUPPORTED"} for call in lacking]
    )
    metrics = node.serve().metrics()
    assert metrics.select("gpu_info") and (metrics.get("gpu_utilization_ratio"), verdicts(metrics)) == (0.4, [0])
    assert not any(metrics.select(family) for family in ("gpu_memory_used_bytes", "gpu_clock_hertz", "gpu_power_watts"))


def test_a_process_whose_memory_cannot_be_read_holds_up_nothing(node):
    """Opening `environ` or `cmdline` never returns, as reading them does not while a process is stuck in the driver."""
    source = """
        #include <fcntl.h>
        #include <stdlib.h>
        #include <string.h>
        #include <unistd.h>
        int open(const char* path, int flags, ...) {
          if (strstr(path, "/environ") || strstr(path, "/cmdline")) {
            write(openat(AT_FDCWD, getenv("STUCK"), O_WRONLY | O_CREAT | O_APPEND, 0644), "x", 1);
            for (;;) pause();
          }
          return openat(AT_FDCWD, path, flags, 0644);
        }"""
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-", "-o", node.folder / "stuck.so"], input=source, text=True, check=True
    )
    jobs = [
        as_user(pid, 1000, cgroup=f"/system.slice/slurmstepd.scope/job_{pid}/step_0/user/task_0")
        for pid in range(1, 21)
    ]
    node.load(gpus=[gpu(0, *(on_gpu(pid, 1) for pid in range(1, 21)))], host=host(*jobs))
    agent = node.serve(environment={"LD_PRELOAD": str(node.folder / "stuck.so"), "STUCK": str(node.folder / "stuck")})

    agent.until(lambda metrics: len(metrics.select("gpu_workload_info", kind="slurm_job")) == 20, timeout=60)
    assert up(after_rounds(agent, 10)) == [0] and 1 <= (node.folder / "stuck").stat().st_size <= 8 and agent.stop() == 0

"""XIDs from NVML's events and the kernel's log."""

import os
import time

import pytest

from hosts import as_user, gpu, host, in_docker, on_gpu, container_id, docker_record
from machine import address, problems, verdicts
from stand_in import await_table, dcgm
from rounds import after_rounds
from support import assert_valid, up
from tools.harness import cpu_seconds

XIDS = "gpu_xid_errors_total"


def counts(metrics):
    return {(int(one.labels["gpu"]), int(one.labels["xid"])): one.value for one in metrics.select(XIDS) if one.value}


def two_gpus(node, card="h100"):
    return node.load(gpus=[{"card": card, "count": 2}], host={})


@pytest.mark.sanitized
def test_both_sources_are_merged_and_neither_counts_twice(node, machine):
    two_gpus(node)
    machine.xid(0, 119, "from before the agent started")
    agent = machine.serve()
    first = agent.metrics()
    assert [first.get(XIDS, gpu=0, xid=code) for code in (48, 79, 119, 120)] == [0, 0, 0, 0]
    assert first.get("gpumeter_kernel_log_up") == 1 and verdicts(first) == [0, 0]

    node.edit(events=[{"gpu": 0, "xid": 31}, {"gpu": 0, "xid": 31}, {"gpu": 0, "xid": 45}, {"gpu": 1, "xid": 43}])
    machine.xid(0, 31)
    machine.xid(0, 31)
    machine.xid(0, 62)
    machine.xid(0, 45)
    machine.xid(1, 31)
    machine.xid(1, 79, "GPU has fallen off the bus.")
    machine.log(f"NVRM: GPU {address(1)}.0: GPU has fallen off the bus.")
    machine.xid(5, 48, "of a GPU in another container")
    machine.xid(0, 48, "written by a program", priority=12)
    expected = {(0, 31): 2, (0, 45): 1, (0, 62): 1, (1, 31): 1, (1, 43): 1, (1, 79): 1}
    agent.until(lambda metrics: counts(metrics) == expected)
    metrics = after_rounds(agent, 3)
    assert counts(metrics) == expected
    assert (problems(metrics, 0), problems(metrics, 1)) == ({"xid_62": "reset"}, {"xid_79": "reboot"})
    assert metrics.select("gpu_xid_info", gpu=0, xid=31, blame="application", action="restart_application")
    assert_valid(metrics.text)

    agent.stop()
    assert counts(machine.serve().metrics()) == {}


def test_without_the_log_its_codes_are_absent_rather_than_zero(node):
    metrics = two_gpus(node).serve().metrics()
    assert [metrics.get(XIDS, gpu=0, xid=code) for code in (48, 79)] == [0, None]
    assert metrics.get("gpumeter_kernel_log_up") == 0


def test_a_log_that_ends_or_holds_junk_costs_nothing(node, machine):
    two_gpus(node)
    (machine.root / "dev/kmsg").unlink()
    os.mkfifo(machine.root / "dev/kmsg")
    agent = machine.serve()
    (machine.root / "dev/kmsg").write_bytes(b"\xff" * 3_000_000 + b"\n")
    machine.xid(1, 13)
    agent.until(lambda metrics: counts(metrics) == {(1, 13): 1})
    began, used = time.monotonic(), cpu_seconds(agent.pids[:1])
    after_rounds(agent, 5)
    assert cpu_seconds(agent.pids[:1]) - used < (time.monotonic() - began) / 4


def test_a_named_pid_ties_the_xid_to_its_workload_even_after_it_has_exited(node, machine):
    record = {f"/var/lib/docker/containers/{container_id('train')}/config.v2.json": docker_record("train")}
    stays, unseen = as_user(2, 1000), as_user(3, 1001, command="short")
    node.load(gpus=[gpu(0, on_gpu(1), on_gpu(2))], host=host(in_docker(1, "train"), stays, unseen, files=record))
    agent = machine.serve()
    agent.until(lambda metrics: metrics.select("gpu_workload_info", container="train"))
    # Another user's program now has the first pid.
    node.edit(gpus=[gpu(0, on_gpu(2))], host=host(as_user(1, 1001, command="vim", started=99), stays, unseen))
    agent.until(lambda metrics: metrics.get("gpu_processes") == 1)
    for pid, name in (
        (1, "python"),
        (1, "python"),
        (2, "worker-thread"),
        (3, "short"),
        (4, "gone"),
        ("'<unknown>'", ""),
    ):
        machine.xid(0, 31, f"pid={pid}, name={name}, Ch 00000008")
    expected = {
        ("container", "train", None): 2,
        ("user", None, "ann"): 1,
        ("user", None, "bo"): 1,
        ("unattributed", None, None): 1,
    }
    metrics = await_table(agent, expected, "gpu_workload_xid_errors_total", "kind", "container", "user")
    assert_valid(metrics.text)
    agent.until(lambda metrics: counts(metrics) == {(0, 31): 6})
    first = next(one for one in agent.snapshot()["gpus"][0]["workload_xids"] if one["pid"] == 1)
    assert (first["command"], first["owner"]["image"]) == ("python", "image:1")


def test_a_line_from_the_log_brings_the_error_counts_forward(node, machine):
    two_gpus(node)
    agent = machine.serve()
    node.edit(gpus=[{"card": "h100", "answers": {"field 230": 1}}, {"card": "h100"}])
    after_rounds(agent, 1)
    machine.xid(0, 120)
    agent.until(lambda metrics: "recovery_action" in problems(metrics, 0), timeout=40)


def test_dcgms_names_get_the_codes_that_only_the_log_has(node, machine):
    agent = dcgm(two_gpus(node), "DCGM_FI_DEV_XID_ERRORS", environment={"GPUMETER_PATH_ROOTFS": str(machine.root)})
    machine.xid(1, 119)
    agent.until(lambda metrics: metrics.get("DCGM_FI_DEV_XID_ERRORS", gpu=1) == 119)


def fail_by_xid(machine):
    agent = machine.serve()
    machine.node.edit(events=[{"gpu": 0, "xid": 95}])
    agent.until(lambda metrics: verdicts(metrics) == [2, 0])
    return agent


def test_a_verdict_from_an_xid_outlasts_the_probe_and_the_agent_but_not_a_reset(node, machine):
    two_gpus(node)
    agent = fail_by_xid(machine)
    assert machine.run("release", "--", "true").returncode == 0
    agent.until(lambda metrics: len(up(metrics)) == 2)
    assert verdicts(after_rounds(agent, 3)) == [2, 0]
    agent.stop()
    agent = machine.serve()
    assert problems(agent.metrics(), 0) == {"xid_95": "reset"} and counts(agent.metrics()) == {}
    node.edit(driver={"loaded_at": time.time()})
    agent.until(lambda metrics: verdicts(metrics) == [0, 0])
    agent.stop()
    assert verdicts(machine.serve().metrics()) == [0, 0]


def test_a_reset_while_no_agent_ran_is_seen(node, machine):
    two_gpus(node)
    fail_by_xid(machine).stop()
    node.edit(driver={"loaded_at": time.time()})
    assert verdicts(machine.serve().metrics()) == [0, 0]


@pytest.mark.parametrize("sign", ["log", "module", "not loaded"])
def test_a_reload_clears_the_verdict_of_a_card_without_an_energy_counter(node, machine, sign):
    two_gpus(node, "p100")
    agent = fail_by_xid(machine)
    if sign == "log":
        machine.log("NVRM: loading NVIDIA UNIX x86_64 Kernel Module  470.256.02")
    elif sign == "module":
        machine.write("sys/module/nvidia/version", "470.256.02")
        node.edit(driver={"loaded_at": time.time()})
    else:
        node.edit(faults=[{"error": "DRIVER_NOT_LOADED"}])
        metrics = agent.until(lambda metrics: metrics.get("gpumeter_driver_state", state="not_loaded"))
        assert verdicts(metrics) == [2]
        node.edit(faults=[])
    agent.until(lambda metrics: verdicts(metrics) == [0, 0])


def test_an_xid_that_the_reset_itself_logs_stands(node, machine):
    two_gpus(node)
    agent = fail_by_xid(machine)
    assert machine.run("release", "--timeout=60").returncode == 0
    node.edit(driver={"loaded_at": time.time()})
    machine.xid(0, 136)
    agent.until(lambda metrics: "xid_136" in problems(metrics, 0))
    assert machine.run("resume", "--timeout=60").returncode == 0
    assert problems(after_rounds(agent, 4), 0) == {"xid_136": "reset"}


def test_an_energy_count_of_zero_for_a_while_is_no_reset(node, machine):
    two_gpus(node)
    agent = fail_by_xid(machine)
    for faults in ([{"gpu": 0, "call": call, "answer": 0} for call in ("TotalEnergyConsumption", "field 83")], []):
        node.edit(faults=faults)
        assert verdicts(after_rounds(agent, 4)) == [2, 0]


def test_a_line_that_comes_before_its_gpu_is_known_is_kept(node, machine):
    two_gpus(node).edit(faults=[{"gpu": 1, "call": "HandleByIndex_v2", "hang": True}])
    agent = machine.start()
    agent.until(up)
    machine.xid(0, 31)
    machine.xid(1, 143)
    agent.until(lambda metrics: counts(metrics) == {(0, 31): 1})
    node.edit(faults=[])
    agent.until(lambda metrics: counts(metrics) == {(0, 31): 1, (1, 143): 1})

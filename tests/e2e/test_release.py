"""Stepping aside: for a command, until `resume`, and for a GPU that sleeps."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from hosts import gpu, on_gpu
from machine import verdicts
from stand_in import start_as
from rounds import after_rounds, watch
from support import PATIENT, need, state, up
from tools.harness import BINARY, wait_for


def counters_in(metrics):
    return {(one.name, *one.labels.values()): one.value for one in metrics if one.name.endswith("_total")}


def is_back(metrics):
    return state(metrics) == "ok" and len(up(metrics)) == 2


@pytest.fixture
def agent(node, machine):
    node.load(gpus=[{"card": "h100", "count": 2, "load": 100}], host={})
    return machine.serve()


def hold(machine):
    """A `release` whose command has started, and ends with its input."""
    caller = machine.spawn(
        "release",
        PATIENT,
        "--",
        "sh",
        "-c",
        "echo started; read -r _; exit 7",
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    assert caller.stdout.readline() == b"started\n"
    return caller


@pytest.mark.sanitized
def test_the_command_runs_with_every_handle_closed_and_no_counter_falls(node, machine, agent):
    before = counters_in(agent.metrics())
    with hold(machine) as caller:
        assert len(agent.pids) == 1 and node.calls("Shutdown") == node.calls("InitWithFlags")
        calls = node.costs()
        for metrics in watch(agent, 2):
            assert (state(metrics), verdicts(metrics)) == ("released", [0, 0])
            assert not metrics.select("gpu_power_watts") and not metrics.select("gpumeter_gpu_fault")
        assert agent.get("/readyz").status == 200
        assert [machine.run(command, PATIENT).returncode for command in ("health", "status", "doctor")] == [0, 0, 0]
        assert node.costs() == calls
        node.edit(driver={"loaded_at": time.time()})
    assert caller.returncode == 7
    agent.until(is_back)
    after = counters_in(after_rounds(agent, 3))
    assert not {key for key in before if after[key] < before[key]}
    assert agent.metrics().sum("gpumeter_probe_restarts_total") == 0


def test_a_caller_that_is_killed_lets_the_agent_back(machine, agent):
    with hold(machine) as caller:
        caller.kill()
        agent.until(is_back)


def test_a_plain_release_holds_until_resume(machine, agent):
    assert machine.run("release", PATIENT).returncode == 0
    assert machine.run("release", PATIENT, "--", "true").returncode == 0
    assert {state(metrics) for metrics in watch(agent, 1.5)} == {"released"}
    with hold(machine):
        refused = machine.run("resume", PATIENT)
        assert refused.returncode == 1 and "still running" in refused.stderr
    agent.until(is_back)
    assert machine.run("release", PATIENT).returncode == machine.run("resume", PATIENT).returncode == 0
    assert is_back(agent.metrics())


def test_resume_does_not_fail_over_a_driver_that_is_slow_to_start(node, machine):
    node.load()
    machine.start(interval=60).until(up)
    assert machine.run("release", PATIENT).returncode == 0
    node.edit(faults=[{"call": "InitWithFlags", "hang": True}])
    assert machine.run("resume", "--timeout=3").returncode == 0


def test_a_failed_gpu_stays_failed_while_it_is_released_and_is_good_once_reset(node, machine, agent):
    node.edit(events=[{"gpu": 0, "xid": 48}], faults=[{"gpu": 1, "error": "GPU_IS_LOST"}])
    agent.until(lambda metrics: verdicts(metrics) == [2, 2])
    with hold(machine):
        assert verdicts(agent.metrics()) == [2, 2]
        node.edit(faults=[], driver={"loaded_at": time.time()})
    assert verdicts(agent.metrics()) == [0, 0]


@pytest.mark.parametrize(
    "command, status",
    [
        (["sh", "-c", "kill -TERM $$"], 128 + signal.SIGTERM),
        (["no-such-program"], 127),
        (["test", "a b", "=", "a b"], 0),
        (["sh", "-c", 'test "$1" = "[a,b]"', "--help", "[a,b]"], 0),
    ],
)
def test_the_command_gets_its_words_whole_and_gives_its_status(machine, command, status):
    result = machine.run("release", "--", *command)
    assert result.returncode == status and "nothing to release" in result.stderr


def test_without_an_agent_there_is_nothing_to_hold(machine):
    assert [machine.run(command).returncode for command in ("release", "resume")] == [1, 1]


def test_it_works_under_another_exporters_name(node, machine):
    agent = start_as(node.load(), "dcgm-exporter")
    agent.until(lambda metrics: metrics.select("DCGM_FI_DEV_GPU_UTIL"))
    with hold(machine):
        assert len(agent.pids) == 1
        calls = node.costs()
        assert all("let go" in machine.run(command, PATIENT).stdout for command in ("health", "status"))
        assert node.costs() == calls
    agent.until(lambda metrics: metrics.select("DCGM_FI_DEV_GPU_UTIL"))


def test_a_hung_call_does_not_keep_it_from_letting_go(node, machine, agent):
    node.edit(faults=[{"gpu": 1, "call": "UtilizationRates", "hang": True}])
    agent.until(lambda metrics: up(metrics) == [0])
    with hold(machine):
        assert len(agent.pids) == 1


def test_an_agent_that_cannot_let_go_says_why_and_the_command_is_not_run(node, machine, agent):
    """A process in a frozen cgroup of the first version ignores SIGKILL, as one that is stuck in the driver does."""
    freezer = Path(f"/sys/fs/cgroup/freezer/gpumeter-release-{os.getpid()}")
    need(os.access(freezer.parent, os.W_OK), "root and the freezer of cgroup v1")
    node.edit(faults=[{"gpu": 1, "call": "UtilizationRates", "hang": True}])
    agent.until(lambda metrics: up(metrics) == [0])
    freezer.mkdir()
    try:
        (freezer / "freezer.state").write_text("FROZEN")
        (freezer / "cgroup.procs").write_text(str(agent.pids[1]))
        node.edit(faults=[])
        result = machine.run("release", "--timeout=3", "--", "touch", node.folder / "ran")
        assert result.returncode == 125 and "stuck in nvml" in result.stderr
        assert not (node.folder / "ran").exists()
    finally:
        (freezer / "freezer.state").write_text("THAWED")
        wait_for(lambda: not (freezer / "cgroup.procs").read_text())
        freezer.rmdir()
    agent.until(is_back)


def test_neither_http_nor_another_user_can_release(node):
    need(os.geteuid() == 0, "root, to be another user")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        binary = shutil.copy(BINARY, folder)
        agent = node.load(gpus=[{"card": "h100", "count": 2}]).serve(f"--path.runtime={folder}")

        def as_nobody(*words):
            command = [binary, words[0], f"--path.runtime={folder}", PATIENT, *words[1:]]
            return subprocess.run(command, user=65534, group=65534, extra_groups=[], capture_output=True, text=True)

        assert as_nobody("status").returncode == 0
        (control,) = Path(folder).glob("*.control")
        for mode in (0o600, 0o666):
            control.chmod(mode)
            result = as_nobody("release", "--", "echo", "ran")
            assert (result.returncode, result.stdout) == (125, "") and "own user" in result.stderr
        assert [
            agent.get(path, method=method).status
            for path in ("/release", "/api/v1/release")
            for method in ("GET", "POST")
        ] == [404, 405] * 2
        assert is_back(after_rounds(agent, 2))


def test_a_sleeping_gpu_is_not_woken_until_something_else_wakes_it(node, machine):
    machine.plug_laptop_gpu(on_gpu(1, 50), status="suspended")
    results = [machine.run(command, "--direct", PATIENT) for command in ("health", "status")]
    assert [(result.returncode, "asleep" in result.stdout) for result in results] == [(0, True)] * 2
    agent = machine.start()
    agent.until(lambda metrics: state(metrics) == "asleep")
    assert {state(metrics) for metrics in watch(agent, 1)} == {"asleep"}
    assert node.costs() == {} and len(agent.pids) == 1
    machine.plug(0, control="auto")
    agent.until(up)


def test_an_idle_gpu_is_let_go_so_that_it_can_sleep(node, machine):
    machine.plug_laptop_gpu(on_gpu(1, 50))
    agent = machine.serve()
    assert state(after_rounds(agent, 10)) == "ok"
    energy = agent.metrics().get("gpu_energy_joules_total")
    node.edit(gpus=[gpu(0, on_gpu(2, lists=["graphics"]), card="rtx4080")])
    metrics = agent.until(lambda metrics: state(metrics) == "asleep" and len(agent.pids) == 1)
    assert verdicts(metrics) == [0]
    machine.plug(0, control="auto", runtime_status="suspended")
    assert {state(metrics) for metrics in watch(agent, 2)} == {"asleep"}
    machine.plug(0, control="auto")
    assert agent.until(up).get("gpu_energy_joules_total") >= energy


def test_a_gpu_that_stays_awake_is_taken_back(node, machine):
    machine.plug_laptop_gpu()
    agent = machine.start()
    agent.until(lambda metrics: state(metrics) == "asleep")
    agent.until(up, timeout=60)


def test_a_server_whose_gpu_cannot_sleep_has_no_gaps(node, machine):
    machine.plug_laptop_gpu(d3="Not supported")
    agent = machine.serve()
    assert state(after_rounds(agent, 15)) == "ok" and "asleep" not in agent.log

"""Whatever the driver does, the agent stays up, names the state, serves the other GPUs and recovers by itself."""

import ctypes.util
import os
import re
import shutil
import signal
import time
from pathlib import Path

import pytest
from pytest import approx

from states import ALL, OTHERS, assert_only_identity, fault_of, reaches, recovers
from rounds import after_rounds, prompt, stamped, watch
from support import INTERVAL, assert_valid, need, state, up
from tools.harness import SIMULATOR, replace_file, wait_for


def test_no_library_until_one_is_installed(node):
    library = node.folder / "later" / SIMULATOR.name
    agent = node.load().start(f"--nvml-library={library}", demo=False)
    metrics = reaches(agent, "no_library")
    assert not metrics.select("gpu_info") and agent.get("/readyz").status == 503
    assert str(library) in agent.snapshot()["driver"]["detail"]
    library.parent.mkdir()
    library.symlink_to(SIMULATOR)
    recovers(agent)


@pytest.mark.skipif(ctypes.util.find_library("nvidia-ml") is not None, reason="this host has a real driver")
def test_the_operators_driver_folder_is_searched_as_it_appears(node):
    agent = node.load().start(demo=False)
    reaches(agent, "no_library")
    shutil.copytree(
        SIMULATOR.parent,
        node.folder / "root/run/nvidia/driver/usr/lib64",
        symlinks=True,
        ignore=lambda _, names: [name for name in names if not name.startswith("libnvidia")],
    )
    recovers(agent)


def test_some_other_library_is_no_library(node):
    agent = node.load().start("--nvml-library=libm.so.6", demo=False)
    reaches(agent, "no_library")
    assert "not NVIDIA's" in agent.log


@pytest.mark.parametrize(
    "code, wanted",
    [
        ("DRIVER_NOT_LOADED", "not_loaded"),
        ("NO_PERMISSION", "denied"),
        ("LIB_RM_VERSION_MISMATCH", "version_mismatch"),
        ("UNKNOWN", "failed"),
    ],
)
def test_a_driver_that_will_not_start_yet(node, code, wanted):
    # At a short interval, a probe that is slow to start would put `stalled` between two of these states.
    agent = node.load(faults=[{"call": "InitWithFlags", "error": code}]).start(interval=10)
    reaches(agent, wanted)
    agent.until(lambda metrics: metrics.get("gpumeter_probe_restarts_total", reason="driver") >= 4)
    assert state(agent.metrics()) == wanted and agent.log.count(code) == 1
    node.edit(faults=[])
    recovers(agent)


def test_a_mismatch_names_both_versions_and_lost_access_is_denied(node):
    replace_file(node.folder / "root/sys/module/nvidia/version", "580.95.05\n")
    (node.folder / "root/proc/driver/nvidia").mkdir(parents=True)
    library = shutil.copy(SIMULATOR, node.folder / "libnvidia-ml.so.590.48.01")
    agent = node.load(faults=[{"error": "LIB_RM_VERSION_MISMATCH"}]).start(f"--nvml-library={library}", demo=False)
    reaches(agent, "version_mismatch")
    assert "590.48.01" in agent.log and "580.95.05" in agent.log
    node.edit(faults=[{"error": "UNKNOWN"}])
    reaches(agent, "denied")


@pytest.mark.sanitized
def test_a_reload_brings_the_new_version_and_no_counter_falls(node):
    agent = node.load().serve()
    first = stamped(agent)
    node.edit(faults=[{"error": "DRIVER_NOT_LOADED"}])
    agent.until(lambda metrics: state(metrics) == "not_loaded")
    before_reload = time.time() - first.sampled_at[0]
    assert_only_identity(reaches(agent, "not_loaded"), 0)
    node.edit(faults=[], driver={"loaded_at": time.time(), "answers": {"SystemGetDriverVersion": "595.10"}})
    assert recovers(agent).select("gpu_info")[0].labels["driver_version"] == "595.10"
    scrapes = [first.metrics, *watch(agent, 2), after_rounds(agent, 2)]
    last = prompt(agent)
    scrapes.append(last.metrics)
    for family in (
        "gpu_energy_joules_total",
        "gpu_busy_seconds_total",
        "gpu_nvlink_bytes_total",
        "gpu_throttled_seconds_total",
    ):
        values = [metrics.sum(family, gpu=0) for metrics in scrapes if 0 in up(metrics)]
        assert values == sorted(values) and values[-1] > values[0], family
    used = scrapes[-1].get("gpu_energy_joules_total", gpu=0) - scrapes[0].get("gpu_energy_joules_total", gpu=0)
    since_reload = last.sampled_at[0] - node.scenario["driver"]["loaded_at"]
    assert 0.7 * 600 * since_reload < used < 1.3 * 600 * (before_reload + since_reload)


def test_after_carrying_a_reload_the_next_agent_starts_at_zero(node):
    """Prometheus takes a fall for a restart from 0, and would count all that is left as new energy."""
    agent = node.load(driver={"loaded_at": time.time() - 1e6}).serve()
    assert agent.metrics().get("gpu_energy_joules_total", gpu=7) == approx(70e6, rel=1e-3)
    node.edit(driver={"loaded_at": time.time() - 1e5})
    agent.until(lambda metrics: metrics.get("gpumeter_probe_restarts_total", reason="driver") == 1)
    recovers(agent)
    assert after_rounds(agent, 4).get("gpu_energy_joules_total", gpu=7) == approx(70e6, rel=1e-3)
    agent.stop()
    assert node.serve().metrics().get("gpu_energy_joules_total", gpu=7) < 70 * 30


@pytest.mark.sanitized
@pytest.mark.parametrize("code, wanted", [("GPU_IS_LOST", "lost"), ("RESET_REQUIRED", "lost"), ("UNKNOWN", "failed")])
def test_a_lost_gpu_keeps_its_name_and_the_others_go_on(node, code, wanted):
    agent = node.load().serve()
    uuid = agent.metrics().select("gpu_up", gpu=3)[0].labels["uuid"]
    node.edit(faults=[{"gpu": 3, "error": code}])
    agent.until(lambda metrics: up(metrics) == OTHERS)
    metrics = after_rounds(agent, 5)
    assert (state(metrics), up(metrics), fault_of(metrics, 3)[0]) == ("ok", OTHERS, wanted)
    assert metrics.get("gpu_up", uuid=uuid) == 0
    assert_only_identity(metrics, 3)
    node.edit(faults=[])
    assert recovers(agent).sum("gpumeter_probe_restarts_total") == 0


def test_a_gpu_that_is_dead_from_the_start_is_reported_by_its_index(node):
    agent = node.load(faults=[{"gpu": 3, "error": "UNKNOWN"}]).start()
    metrics = agent.until(lambda m: up(m) == OTHERS and m.get("gpu_up", gpu=3) == 0)
    assert fault_of(metrics, 3) == ("failed", "nvmlDeviceGetHandleByIndex_v2")
    node.edit(faults=[])
    assert len(recovers(agent).select("gpu_up")) == 8


def test_a_gpu_that_vanishes_is_known_by_its_uuid_while_the_rest_renumber(node):
    agent = node.load().serve()
    uuids = [series.labels["uuid"] for series in agent.metrics().select("gpu_up")]
    node.edit(faults=[{"gpu": 3, "vanish": True}])
    metrics = agent.until(lambda m: up(m) == list(range(7)) and m.get("gpu_up", uuid=uuids[3]) == 0)
    assert metrics.select("gpu_up", uuid=uuids[7])[0].labels["gpu"] == "6"
    assert metrics.select("gpumeter_gpu_fault", uuid=uuids[3])[0].labels["state"] == "lost"
    assert_valid(metrics.text)
    node.edit(faults=[])
    assert [series.labels["uuid"] for series in recovers(agent).select("gpu_up")] == uuids


def test_a_node_without_gpus_is_ready_and_notices_the_first(node):
    agent = node.load(gpus=[]).start()
    agent.until(lambda metrics: state(metrics) == "ok")
    assert agent.get("/readyz").status == 200
    node.edit(gpus=[{"card": "h100", "count": 8}])
    recovers(agent)


@pytest.mark.sanitized
def test_one_stuck_gpu_goes_stale_without_a_restart(node):
    agent = node.load().serve()
    node.edit(faults=[{"gpu": 3, "call": "TotalEnergyConsumption", "hang": True}])
    stuck = ("stalled", "nvmlDeviceGetTotalEnergyConsumption")
    agent.until(lambda metrics: fault_of(metrics, 3) == stuck)
    for metrics in watch(agent, 4):
        assert fault_of(metrics, 3) == stuck
        assert metrics.get("gpumeter_sample_age_seconds", gpu=3) >= 3 * INTERVAL
    assert (state(metrics), up(metrics)) == ("ok", OTHERS)
    assert_only_identity(metrics, 3)
    node.edit(faults=[])
    assert recovers(agent).sum("gpumeter_probe_restarts_total") == 0


def test_a_gpu_that_answers_is_never_called_stalled_beside_one_that_does_not(node):
    """The other tests wait out a stall that their scenario does not explain. No busy host explains one of 9 s."""
    agent = node.load(faults=[{"gpu": 3, "call": "UtilizationRates", "hang": True}]).start(interval=3)
    agent.until(lambda metrics: fault_of(metrics, 3))
    assert up(after_rounds(agent, 1)) == OTHERS
    assert set(re.findall(r"GPU (\d) \S+ stalled", agent.log)) == {"3"}


def test_a_sample_that_took_too_long_is_stale_on_arrival(node):
    agent = node.load().serve()
    node.edit(faults=[{"gpu": 3, "call": "TotalEnergyConsumption", "delay": 4 * INTERVAL}])
    agent.until(lambda metrics: up(metrics) == OTHERS)
    assert not [metrics for metrics in watch(agent, 10 * INTERVAL) if 3 in up(metrics)]


def test_a_gpu_that_hangs_in_its_first_reading_has_its_name(node):
    agent = node.load(faults=[{"gpu": 3, "call": "UtilizationRates", "hang": True}]).start()
    metrics = agent.until(lambda m: up(m) == OTHERS and fault_of(m, 3) == ("stalled", "nvmlDeviceGetUtilizationRates"))
    assert metrics.select("gpu_info", gpu=3)[0].labels["uuid"].startswith("GPU-")


def test_when_every_gpu_stalls_the_probe_is_replaced_without_piling_up(node):
    agent = node.load().serve()
    first_probe = agent.pids[1]
    node.edit(faults=[{"call": "UtilizationRates", "hang": True}])
    reaches(agent, "stalled")
    agent.until(lambda metrics: metrics.get("gpumeter_probe_restarts_total", reason="stall") == 1)
    wait_for(lambda: first_probe not in agent.pids, "the first probe to end")
    for metrics in watch(agent, 3):
        assert state(metrics) == "stalled" and len(agent.pids) <= 2
    assert_only_identity(metrics, 0)
    node.edit(faults=[])
    recovers(agent)


def test_a_slow_first_init_is_waited_for(node):
    agent = node.load(faults=[{"call": "InitWithFlags", "hang": True}]).start()
    wait_for(lambda: "nvmlInitWithFlags" in (agent.snapshot()["driver"]["detail"] or ""), "the call to be named")
    reaches(agent, "stalled")
    time.sleep(5)  # longer than a probe that has sampled is given
    node.edit(faults=[])
    assert recovers(agent).sum("gpumeter_probe_restarts_total") == 0


def test_probes_that_outlive_sigkill_do_not_pile_up(node):
    """A process in a frozen cgroup of the first version ignores SIGKILL, as one that is stuck in the driver does."""
    freezer = Path(f"/sys/fs/cgroup/freezer/gpumeter-test-{os.getpid()}")
    need(os.access(freezer.parent, os.W_OK), "root and the freezer of cgroup v1")
    agent = node.load().serve()
    agent.expects_stalls = True
    frozen = []
    freezer.mkdir()
    try:
        (freezer / "freezer.state").write_text("FROZEN")
        for _ in range(2):
            recovers(agent)
            frozen += set(agent.pids[1:]) - set(frozen)
            (freezer / "cgroup.procs").write_text(str(frozen[-1]))
            reaches(agent, "stalled")
        for metrics in watch(agent, 7):
            assert state(metrics) == "stalled" and sorted(agent.pids[1:]) == sorted(frozen)
        (freezer / "freezer.state").write_text("THAWED")
        recovers(agent)
        wait_for(lambda: len(agent.pids) == 2, "the thawed probes to end")
    finally:
        (freezer / "freezer.state").write_text("THAWED")
        agent.stop()
        wait_for(lambda: not (freezer / "cgroup.procs").read_text())
        freezer.rmdir()


def test_a_call_that_crashes_costs_only_its_own_reading(node):
    agent = node.load().serve()
    node.edit(faults=[{"gpu": 3, "call": "BAR1MemoryInfo", "crash": True}])
    agent.until(lambda metrics: metrics.get("gpumeter_probe_restarts_total", reason="crash") >= 1)
    metrics = agent.until(lambda m: up(m) == ALL and not m.select("gpu_bar1_used_bytes", gpu=3))
    assert len(metrics.select("gpu_bar1_used_bytes")) == 7 and len(metrics.select("gpu_power_watts")) == 8
    assert "crashed in nvmlDeviceGetBAR1MemoryInfo" in agent.log
    node.edit(faults=[])
    agent.until(lambda m: len(m.select("gpu_bar1_used_bytes")) == 8)


def test_a_gpu_that_crashes_every_call_leaves_the_others_served(node):
    agent = node.load().serve()
    node.edit(faults=[{"gpu": 3, "crash": True}])
    metrics = agent.until(lambda m: state(m) == "ok" and up(m) == OTHERS and fault_of(m, 3)[0] == "crashed")
    first = metrics.get("gpu_energy_joules_total", gpu=0)
    agent.until(lambda m: (m.get("gpu_energy_joules_total", gpu=0) or 0) > first + 1200)
    node.edit(faults=[])
    recovers(agent)


def test_a_crash_in_init(node):
    agent = node.load(faults=[{"call": "InitWithFlags", "crash": True}]).start()
    reaches(agent, "crashed")
    node.edit(faults=[])
    recovers(agent)


def test_a_killed_probe_is_replaced(node):
    agent = node.load().serve()
    os.kill(agent.pids[1], signal.SIGKILL)
    agent.until(lambda metrics: metrics.get("gpumeter_probe_restarts_total", reason="crash") == 1)
    recovers(agent)


def test_gpm_recovers_by_itself_and_is_never_zero_meanwhile(node):
    agent = node.load(gpus=[{"card": "h100", "load": 100}]).serve()
    node.edit(faults=[{"call": "GpmSampleGet", "error": "IN_USE"}])
    agent.until(lambda metrics: not metrics.select("gpu_sm_activity_ratio"))
    node.edit(faults=[])
    assert agent.until(lambda metrics: metrics.select("gpu_sm_activity_ratio")).get("gpu_sm_activity_ratio") == 0.9


def test_a_failing_event_wait_does_not_spin(node):
    agent = node.load(faults=[{"call": "EventSetWait", "error": "GPU_IS_LOST"}]).serve()
    began, calls = time.monotonic(), node.calls("EventSetWait_v2")
    after_rounds(agent, 5)
    assert node.calls("EventSetWait_v2") - calls <= time.monotonic() - began + 2

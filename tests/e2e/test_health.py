"""One verdict per GPU, and `gpumeter health`."""

import json
import re
import time

import pytest

from machine import address, problems, verdicts
from stand_in import counters
from rounds import after_rounds
from support import PATIENT, SCENARIOS, assert_valid, up
from tools.harness import free_port

GOOD, WARNING, FAILED, UNKNOWN = range(4)


def one_gpu(node, answers, card="h100", load=100):
    return node.load(gpus=[{"card": card, "load": load, "answers": answers}], host={})


def reasons_of(result):
    return {
        problem["reason"]: problem["action"]
        for one in json.loads(result.stdout)["gpus"]
        for problem in one["health"]["problems"]
    }


@pytest.mark.parametrize(
    "answers, status, expected",
    [
        ({"field 230": 1}, FAILED, {"recovery_action": "reset"}),
        ({"field 230": 2}, FAILED, {"recovery_action": "reboot"}),
        ({"field 230": 3}, WARNING, {"recovery_action": "restart_application"}),
        ({"field 230": 4}, FAILED, {"recovery_action": "reset"}),
        ({"field 4": 1}, FAILED, {"ecc_uncorrected": "reset"}),
        ({"field 144": 1}, FAILED, {"remap_pending": "reset"}),
        ({"field 145": 1}, FAILED, {"remap_failed": "replace"}),
        ({"field 31": 1}, FAILED, {"retirement_pending": "reset"}),
        ({"SramEccErrorStatus": [[], 1]}, FAILED, {"sram_errors": "replace"}),
        ({"field 165 3": 0}, FAILED, {"nvlink_down": "reset"}),
        ({"GpuFabricInfoV": ["", 999, 0, 3, 0, 0]}, FAILED, {"fabric": "reset"}),
        ({"GpuFabricInfoV": ["", 0, 0, 2, 0, 0]}, WARNING, {"fabric_waiting": "none"}),
        ({"UtilizationRates": "RESET_REQUIRED"}, FAILED, {"reset_required": "reset"}),
        ({"CurrPcieLinkWidth": 4}, WARNING, {"pcie_degraded": "none"}),
        ({"CurrPcieLinkGeneration": 3}, WARNING, {"pcie_degraded": "none"}),
        ({"CurrentClocksEventReasons": 0x48}, WARNING, {"hardware_throttling": "none"}),
        ({"CurrentClocksEventReasons": 0x80}, WARNING, {"hardware_throttling": "none"}),
        # A power cap, corrected errors, lifetime counts, and a link that sleeps.
        ({"CurrentClocksEventReasons": 0x4}, GOOD, {}),
        ({"field 3": 5000, "field 5": 9000, "field 6": 3, "field 142": 2, "field 143": 1}, GOOD, {}),
        ({"field 165 3": 2}, GOOD, {}),
        # A card with one bridge of three, and one with none.
        ({"field 165 6-17": 0, "GpuFabricInfoV": "NOT_SUPPORTED"}, GOOD, {}),
        ({"field 165 0-17": 0, "GpuFabricInfoV": "NOT_SUPPORTED"}, GOOD, {}),
    ],
)
def test_what_a_gpu_says_of_itself(node, machine, answers, status, expected):
    one_gpu(node, answers)
    result = machine.run("health", "--json", PATIENT)
    assert (result.returncode, reasons_of(result)) == (status, expected)


@pytest.mark.parametrize("name", SCENARIOS)
def test_every_built_in_scenario_is_good(node, machine, name):
    node.load(name)
    result = machine.run("health", PATIENT)
    assert result.returncode == GOOD and result.stdout.startswith("good: "), result.stdout


def test_an_idle_geforce_at_pcie_gen_1_and_ordinary_xids_leave_it_good(node):
    agent = one_gpu(node, {}, "rtx4080", load=0).serve()
    node.edit(events=[{"gpu": 0, "xid": code} for code in [45] * 200 + [13, 43, 92, 31]])
    metrics = agent.until(lambda metrics: metrics.get("gpu_xid_errors_total", xid=31) == 1)
    assert (metrics.get("gpu_pcie_link_generation"), metrics.get("gpu_xid_errors_total", xid=45)) == (1, 200)
    assert verdicts(metrics) == [GOOD] and not metrics.select("gpu_health_problem")


def test_links_are_held_against_the_gpus_own_past_and_its_peers(node):
    def bridged(up):
        return {"card": "h100", "answers": {f"field 165 {up}-17": 0, "GpuFabricInfoV": "NOT_SUPPORTED"}}

    agent = node.load(gpus=[bridged(12), bridged(11), bridged(0)], host={}).serve()
    assert verdicts(agent.metrics()) == [GOOD, FAILED, GOOD]
    node.edit(gpus=[bridged(0), bridged(12), bridged(0)])
    agent.until(lambda metrics: verdicts(metrics) == [FAILED, GOOD, GOOD])


@pytest.mark.sanitized
def test_a_problem_lasts_while_it_cannot_be_read_and_clears_with_its_cause(node):
    agent = one_gpu(node, {"field 144": 1}).serve()
    assert_valid(agent.metrics().text)
    events = []
    for answer, pending, status in (("UNKNOWN", None, FAILED), (0, 0, GOOD)):
        events.append({"gpu": 0, "xid": 43})
        node.edit(gpus=[{"card": "h100", "answers": {"field 144": answer}}], events=events)
        assert verdicts(agent.until(lambda metrics: metrics.get("gpu_row_remap_pending") == pending)) == [status]


def test_a_lost_gpu_and_a_stalled_one_with_and_without_an_agent(node, machine):
    node.load(gpus=[{"card": "h100", "count": 3}], host={})
    agent = machine.serve()
    node.edit(faults=[{"gpu": 1, "error": "GPU_IS_LOST"}, {"gpu": 2, "call": "UtilizationRates", "hang": True}])
    agent.until(
        lambda metrics: [problems(metrics, gpu) for gpu in range(3)] == [{}, {"lost": "reboot"}, {"stalled": "reset"}]
    )
    for flags in ([PATIENT], ["--direct", "--timeout=8"]):
        result = machine.run("health", *flags)
        assert result.returncode == FAILED
        assert result.stdout.startswith("failed: GPU 1: The GPU is lost; reboot the host")
        assert "No answer from nvmlDeviceGetUtilizationRates" in result.stdout
    assert machine.run("health", "--npd", PATIENT).returncode == 1
    node.edit(faults=[])
    agent.until(lambda metrics: verdicts(metrics) == [GOOD] * 3)


def test_health_uses_the_agents_memory_of_events(node, machine):
    one_gpu(node, {})
    agent = machine.serve()
    node.edit(events=[{"gpu": 0, "xid": 94}])
    agent.until(lambda metrics: verdicts(metrics) == [WARNING])
    asked = [
        machine.run("health", PATIENT, *flags)
        for flags in ([], ["--npd"], ["--direct"], [f"--agent=127.0.0.1:{agent.port}"])
    ]
    assert [result.returncode for result in asked] == [WARNING, 0, WARNING, WARNING]
    assert "XID 94" in asked[0].stdout.splitlines()[0]
    agent.stop()
    assert machine.run("health", PATIENT).returncode == WARNING
    assert machine.run("health", PATIENT, f"--path.runtime={node.folder}/elsewhere").returncode == GOOD


@pytest.mark.parametrize(
    "changes, flags, words",
    [
        ({}, ["--nvml-library=/nowhere"], "No NVIDIA driver"),
        ({"faults": [{"error": "DRIVER_NOT_LOADED"}]}, [], "not loaded"),
        ({"faults": [{"call": "InitWithFlags", "hang": True}]}, ["--timeout=6"], "nvmlInitWithFlags"),
        ({"faults": [{"gpu": 1, "error": "NO_PERMISSION"}]}, [], "GPU 1: denied"),
        ({"faults": [{"call": "HandleByIndex_v2", "hang": True}]}, ["--timeout=4"], "not answered|stalled"),
        ({"gpus": []}, [], "no GPUs"),
        ({}, [f"--agent=127.0.0.1:{free_port()}"], "cannot be asked"),
    ],
    ids=["no library", "not loaded", "wedged", "denied", "slow to attach", "no GPUs", "no agent"],
)
def test_what_cannot_be_known_is_unknown(node, machine, changes, flags, words):
    node.load(**changes)
    result = machine.run("health", PATIENT, *flags)
    assert result.returncode == UNKNOWN and re.match(f"unknown: .*({words})", result.stdout), result.stdout


def test_a_mistyped_flag_is_not_a_failed_gpu(machine):
    assert machine.run("health", "--timout=5").returncode == UNKNOWN


def test_a_slow_attach_after_a_reload_is_no_stall(node):
    agent = node.load(gpus=[{"card": "h100"}], host={}).serve(interval=2)
    node.edit(faults=[{"error": "DRIVER_NOT_LOADED"}])
    agent.until(lambda metrics: (metrics.get("gpumeter_sample_age_seconds") or 0) > 6)
    node.edit(faults=[{"call": "HandleByIndex_v2", "delay": 1}], driver={"loaded_at": time.time()})
    agent.until(up)
    assert "stalled" not in agent.log


def test_a_gpu_that_only_the_kernel_has_is_missing_unless_it_is_not_for_us(node, machine):
    node.load(gpus=[{"card": "h100", "count": 2}], host={})
    for gpu in (0, 1):
        machine.plug(gpu)
    machine.plug(2, driver="vfio-pci")
    machine.plug(3, is_open=False)
    assert machine.run("health", PATIENT).returncode == GOOD

    machine.plug(4, uuid="GPU-44444444-0000-0000-0000-000000000000")
    machine.plug(5)
    result = machine.run("health", PATIENT)
    assert result.returncode == FAILED and f"0000{address(4).upper()}.0" in result.stdout
    agent = machine.serve()
    machine.log(f"NVRM: The NVIDIA GPU {address(4)}.0\\x0aNVRM: has fallen off the bus and is not responding.")
    metrics = agent.until(lambda metrics: problems(metrics, 2) == {"missing": "reboot", "xid_79": "reboot"})
    assert verdicts(metrics) == [GOOD, GOOD, FAILED, FAILED]
    assert metrics.select("gpu_info", gpu=2, uuid="GPU-44444444-0000-0000-0000-000000000000", minor=4)
    assert_valid(metrics.text)


def test_a_gpu_that_leaves_for_a_vm_is_not_lost(node, machine):
    node.load(gpus=[{"card": "h100", "count": 2}], host={})
    for gpu in (0, 1):
        machine.plug(gpu)
    agent = machine.serve(interval=1)
    machine.plug(1, driver="vfio-pci")
    node.edit(faults=[{"gpu": 1, "vanish": True}])
    agent.until(lambda metrics: len(metrics.select("gpu_info")) == 1)
    assert verdicts(after_rounds(agent, 1)) == [GOOD]


def test_the_only_gpu_stays_failed_when_its_death_keeps_the_driver_from_starting(node, machine):
    one_gpu(node, {})
    agent = machine.serve()
    node.edit(faults=[{"gpu": 0, "error": "GPU_IS_LOST"}])
    agent.until(lambda metrics: problems(metrics, 0) == {"lost": "reboot"})
    node.edit(faults=[{"error": "DRIVER_NOT_LOADED"}])
    metrics = agent.until(lambda metrics: metrics.get("gpumeter_driver_state", state="not_loaded"))
    assert problems(metrics, 0) == {"lost": "reboot"} and machine.run("health", PATIENT).returncode == FAILED


def test_a_container_that_loses_its_devices_is_unknown_and_never_failed(node, machine):
    node.load(gpus=[{"card": "h100", "count": 2}], host={})
    machine.write("proc/driver/nvidia/version", "")
    agent = machine.serve(interval=1)
    node.edit(faults=[{"error": "UNKNOWN"}])

    def is_denied(metrics):
        assert FAILED not in verdicts(metrics)
        return metrics.get("gpumeter_driver_state", state="denied")

    assert verdicts(agent.until(is_denied)) == []
    assert machine.run("release", PATIENT).returncode == 0 and machine.run("health", PATIENT).returncode == UNKNOWN


def test_errors_from_one_gpu_fail_it_once_they_last(node):
    agent = node.load(gpus=[{"card": "h100", "count": 2}], host={}).serve(interval=1)
    node.edit(faults=[{"gpu": 1, "error": "UNKNOWN"}])
    metrics = agent.until(lambda metrics: problems(metrics, 1))
    assert problems(metrics, 1) == {"failing": "reset"} and metrics.get("gpumeter_sample_age_seconds", gpu=1) > 3


def test_a_lost_peer_is_no_fault_of_the_others(node):
    flags = ["--metrics=native,dcgm", f"--dcgm.collectors={counters(node, 'DCGM_EXP_P2P_STATUS')}"]
    node.load(gpus=[{"card": "h100", "count": 3}], host={}, faults=[{"gpu": 2, "error": "GPU_IS_LOST"}])
    node.start(*flags).until(lambda metrics: verdicts(metrics) == [GOOD, GOOD, FAILED])


def test_a_gpu_on_switches_with_no_link_up_beside_its_peers(node, machine):
    node.load(gpus=[{"card": "h100"}, {"card": "h100", "answers": {"field 165 0-17": 0}}], host={})
    assert reasons_of(machine.run("health", "--json", PATIENT)) == {"nvlink_down": "reset"}


def test_a_gpu_that_was_replaced_is_not_lost(node):
    agent = node.load(gpus=[{"card": "h100"}], host={}).serve()
    node.edit(gpus=[{"card": "h100", "answers": {"UUID": "GPU-new"}}], driver={"loaded_at": time.time()})
    agent.until(lambda metrics: verdicts(metrics) == [GOOD] and metrics.select("gpu_up", uuid="GPU-new"))

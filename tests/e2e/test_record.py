import re

import pytest
import yaml
from pytest import approx

from rounds import rates
from support import SCENARIOS, gpumeter, up
from tools.harness import ROOT

MASKED = {"uuid", "serial", "mig_uuid"}
RECORDINGS = ROOT / "tests/recordings"


def record(node, *flags):
    file = node.folder / "recorded.yaml"
    result = gpumeter("record", file, f"--demo={node.file}", "--duration=2s", *flags)
    assert result.returncode == 0, result.stderr
    return file.read_text()


def replay(node, text):
    node.scenario = yaml.safe_load(text)
    node.file.write_text(text)
    return node.serve()


def hardware(metrics, integrated_energy):
    """Every reading that does not depend on how long the agent has run, or on the host around the GPUs."""
    left_out = "busy_seconds|workload|unified_memory_(total|available)" + ("|energy" if integrated_energy else "")
    return {
        (series.name, *sorted(item for item in series.labels.items() if item[0] not in MASKED)): series.value
        for series in metrics
        if series.name.startswith("gpu_") and not re.search(left_out, series.name)
    }


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_replay_serves_what_the_original_did(node, name):
    original = node.load(name, driver={"frozen_at": 500}).serve().metrics()
    text = record(node)
    assert hardware(replay(node, text).metrics(), name == "p100") == approx(hardware(original, name == "p100"))
    secrets = {value for series in original for label in MASKED if (value := series.labels.get(label))}
    assert secrets and not [secret for secret in secrets if secret in text]
    assert not re.search(r"mlteam|guest|artist|python|Quadro-Virtual", text)


@pytest.mark.sanitized
def test_a_replay_keeps_load_counters_and_latencies(node):
    node.load(
        gpus=[{"card": "h100", "processes": [{"pid": 7, "sm": 50}]}],
        latency={"TotalEnergyConsumption": 0.02, "field 82": 0.01},
    )
    text = record(node)
    recorded = yaml.safe_load(text)
    assert recorded["version"] == 1
    assert recorded["latency"]["TotalEnergyConsumption"] >= 0.02 and recorded["latency"]["field 82"] >= 0.01
    agent = replay(node, text)
    rate = rates(agent, 4)
    assert rate("gpu_busy_seconds_total") == approx(0.5, abs=0.05)
    assert rate("gpu_energy_joules_total") == approx((70 + 626) / 2, rel=0.1)
    energy = agent.snapshot()["driver"]["calls"]["nvmlDeviceGetTotalEnergyConsumption"]
    assert energy["seconds"] / energy["count"] >= 0.02


def test_a_dead_gpu_is_recorded_as_one(node):
    node.load("l40s", faults=[{"gpu": 0, "error": "GPU_IS_LOST"}])
    node.file.write_text(record(node))
    metrics = node.start().until(lambda m: up(m) == [1] and m.select("gpumeter_gpu_fault"))
    assert metrics.select("gpumeter_gpu_fault")[0].labels["state"] == "lost"


@pytest.mark.parametrize(
    "fault, words",
    [
        ({"error": "DRIVER_NOT_LOADED"}, "not_loaded"),
        ({"call": "PowerUsage", "crash": True}, "crashed in nvmlDeviceGetPowerUsage"),
    ],
)
def test_a_failed_recording_says_why_and_leaves_the_old_file(node, fault, words):
    file = node.folder / "recorded.yaml"
    file.write_text("old")
    result = gpumeter("record", file, f"--demo={node.load(faults=[fault]).file}")
    assert result.returncode == 1 and words in result.stderr and file.read_text() == "old"


def test_a_recording_in_format_1_still_opens_whole(node):
    """The file was made from the h100-mig scenario, frozen at 0. It is never rewritten."""
    metrics = replay(node, (RECORDINGS / "simulated-format-1.yaml").read_text()).metrics()
    assert up(metrics) == [0, 1]
    assert [series.value for series in metrics.select("gpu_mig_utilization_ratio")] == [0.8, 0.4, 0, 0]
    assert [series.value / 2**30 for series in metrics.select("gpu_mig_memory_used_bytes")] == [30, 12, 2, 0]
    assert (metrics.get("gpu_power_watts", gpu=1), metrics.get("gpu_processes", gpu=0)) == (70, 3)
    assert metrics.get("gpu_temperature_margin_threshold_celsius", gpu=1, threshold="shutdown") == -8

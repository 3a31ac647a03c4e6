import pytest
from pytest import approx

from hosts import HELD
from rounds import after_rounds, rates, watch
from support import GIB, MIB, up


def slice_of(profile, instance, load=0, memory=0, **more):
    return {
        "card": f"h100-{profile}",
        "instance": instance,
        "load": load,
        "processes": [{"pid": 100 + instance, "memory": memory}] if memory else [],
        **more,
    }


def profiles(metrics):
    return {series.labels["gpu_instance"]: series.labels["profile"] for series in metrics.select("gpu_mig_info")}


def test_slices_have_their_own_memory_and_activity(node):
    agent = node.load(
        gpus=[{"card": "h100", "slices": [slice_of("3g.40gb", 2, 70, GIB), slice_of("1g.10gb", 9, 0, slot=5)]}]
    ).serve()
    metrics = agent.metrics()
    assert profiles(metrics) == {"2": "3g.40gb", "9": "1g.10gb"}
    assert metrics.get("gpu_mig_memory_total_bytes", gpu_instance=2) == 40448 * MIB
    assert [series.value for series in metrics.select("gpu_mig_memory_used_bytes")] == [GIB, 0]
    assert [series.value for series in metrics.select("gpu_mig_utilization_ratio")] == [0.7, 0]
    assert metrics.get("gpu_mig_tensor_activity_ratio", gpu_instance=2) == 0.42
    assert len(metrics.select("gpu_power_watts")) == 1 and not metrics.select("gpu_utilization_ratio")
    rate = rates(agent, 3)
    assert rate("gpu_mig_busy_seconds_total", gpu_instance=2) == approx(0.7, abs=0.04)
    assert rate("gpu_busy_seconds_total") == approx(0.7 * 3 / 7, abs=0.02)


def test_compute_instances_of_one_slice_count_once(node):
    halves = [
        slice_of("3g.40gb", 2, compute_instance=number, answers={"Name": "NVIDIA H100 MIG 1c.3g.40gb"})
        for number in (0, 1)
    ]
    metrics = node.load(gpus=[{"card": "h100", "slices": halves}]).serve().metrics()
    assert profiles(metrics) == {"2": "3g.40gb"}
    assert metrics.select("gpu_mig_info")[0].labels["mig_uuid"].count("MIG-") == 2
    assert metrics.get("gpu_mig_size_ratio") == approx(3 / 7, abs=1e-6)


def test_a100_slices_have_memory_without_privilege_and_no_utilisation(node):
    metrics = node.load("a100-mig").serve().metrics()
    assert metrics.get("gpu_mig_memory_used_bytes", gpu_instance=2) == 15 * GIB
    for family in (
        "gpu_mig_utilization_ratio",
        "gpu_mig_busy_seconds_total",
        "gpu_busy_seconds_total",
        "gpu_memory_unified",
    ):
        assert not metrics.select(family), family


@pytest.mark.sanitized
def test_a_reslice_is_followed_live(node):
    agent = node.load(gpus=[{"card": "h100", "load": 50}]).serve()
    busy = []
    for slices, wanted in [
        ([slice_of("3g.40gb", 2, 100)], {"2": "3g.40gb"}),
        ([slice_of("1g.10gb", 2, 20), slice_of("2g.20gb", 3)], {"2": "1g.10gb", "3": "2g.20gb"}),
        ([], {}),
    ]:
        node.edit(gpus=[{"card": "h100", "slices": slices}])
        agent.until(lambda metrics: profiles(metrics) == wanted)
        metrics = after_rounds(agent, 2)
        assert metrics.get("gpu_mig_utilization_ratio", gpu_instance=2) == (slices[0]["load"] / 100 if slices else None)
        busy += [value for metrics in watch(agent, 0.5) if (value := metrics.get("gpu_busy_seconds_total"))]
    node.edit(gpus=[{"card": "h100", "load": 50}])
    metrics = agent.until(lambda m: m.get("gpu_utilization_ratio") == 0.5 and m.get("gpu_busy_seconds_total"))
    busy.append(metrics.get("gpu_busy_seconds_total"))
    assert busy == sorted(busy)
    assert metrics.sum("gpumeter_probe_restarts_total") == 0


def test_an_unreadable_slice_takes_nothing_else_with_it(node):
    slices = [
        slice_of("3g.40gb", 2, answers={"UUID": "NO_PERMISSION"}),
        slice_of("1g.10gb", 9, answers={"Memory": "UNKNOWN"}),
        slice_of("1g.10gb", 10),
    ]
    metrics = node.load(gpus=[{"card": "h100", "slices": slices}]).serve().metrics()
    assert list(profiles(metrics)) == ["9", "10"]
    assert [series.labels["gpu_instance"] for series in metrics.select("gpu_mig_memory_total_bytes")] == ["10"]


def test_slices_that_cannot_be_listed_are_not_an_idle_gpu(node):
    agent = node.load("h100-mig", faults=[{"call": "MigDeviceHandleByIndex", "error": "NO_PERMISSION"}]).serve()
    metrics = agent.until(lambda m: m.sum(HELD, gpu=0) > 0)
    assert metrics.get("gpu_processes", gpu=0) is None and metrics.sum(HELD, gpu=0, kind="idle") == 0
    assert metrics.sum(HELD, gpu=0, kind="unattributed") > 0


def test_while_gpm_is_not_ready_no_slice_is_idle_and_the_board_has_no_busy_time(node):
    agent = node.load("h100-mig").serve()
    node.edit(faults=[{"call": "GpmMigSampleGet", "error": "NOT_READY"}])
    metrics = after_rounds(agent, 3)
    for family in ("gpu_workload_idle_seconds", "gpu_mig_busy_seconds_total", "gpu_busy_seconds_total"):
        assert not metrics.select(family, gpu=0), family


def test_the_board_has_no_busy_time_while_one_slice_has_none(node):
    slices = [slice_of("3g.40gb", 2, 50), slice_of("1g.10gb", 9, answers={"gpm 1": "UNKNOWN"})]
    metrics = node.load(gpus=[{"card": "h100", "slices": slices}]).serve().metrics()
    assert metrics.get("gpu_mig_busy_seconds_total") > 0 and not metrics.select("gpu_busy_seconds_total")


def test_a_failed_read_of_the_mode_does_not_make_the_gpu_whole(node):
    agent = node.load("h100-mig").serve()
    node.edit(faults=[{"gpu": 0, "call": "MigMode", "error": "UNKNOWN"}])
    agent.until(lambda metrics: metrics.get("gpu_mig_enabled", gpu=0) is None and 0 in up(metrics))
    rate = rates(agent, 2)
    assert rate("gpu_workload_held_seconds_total", gpu=0, gpu_instance=2, user="mlteam") == approx(3 / 7, abs=0.05)

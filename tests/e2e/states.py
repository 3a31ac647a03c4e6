"""The states of an agent on the eight-GPU scenario, whose GPU 3 is the one that fails."""

from support import assert_valid, state, up
from tools.harness import wait_for

ALL = list(range(8))
OTHERS = [0, 1, 2, 4, 5, 6, 7]


def recovers(agent):
    metrics = agent.until(lambda m: state(m) == "ok" and up(m) == ALL, timeout=45)
    wait_for(lambda: agent.get("/readyz").status == 200, "readiness")
    return metrics


def reaches(agent, wanted):
    metrics = agent.until(lambda m: state(m) == wanted and not up(m))
    assert_valid(metrics.text)
    assert agent.get("/healthz").status == 200
    return metrics


def fault_of(metrics, gpu):
    return next(
        (
            (series.labels["state"], series.labels.get("call"))
            for series in metrics.select("gpumeter_gpu_fault", gpu=gpu)
        ),
        None,
    )


def assert_only_identity(metrics, gpu):
    families = {
        series.name for series in metrics if series.labels.get("gpu") == str(gpu) and series.name.startswith("gpu_")
    }
    counters = {
        name for name in families if name.startswith("gpu_workload") and not name.endswith(("_bytes", "_ratio"))
    }
    verdict = {"gpu_health_status", "gpu_health_problem"}
    assert families - counters - verdict == {"gpu_info", "gpu_up", "gpu_xid_errors_total"}
    assert metrics.select("gpu_info", gpu=gpu)[0].labels["name"] == "NVIDIA H100 80GB HBM3"

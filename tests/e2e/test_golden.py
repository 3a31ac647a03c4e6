"""The whole output of every scenario, so that any change to a metric shows in a diff. `./dev golden` rewrites it."""

import contextlib
import json
import os
import re

import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families

from chart import CHART, template
from rounds import after_rounds
from support import SCENARIOS, assert_golden, assert_valid, gpumeter
from tools.dashboards import DASHBOARDS
from tools.harness import ROOT

# These depend on how long the agent has run, or on when.
MOVING = re.compile(
    r"^((?:gpu\w*_busy_seconds_total|gpumeter_(?:sample_age|driver_calls|driver_seconds)\w*"
    r"|gpu_workload_\w*(?:seconds|total))(?:\{.*\})?) \S+$",
    re.MULTILINE,
)
INTEGRATED_ENERGY = re.compile(r"^(gpu_energy_joules_total\{.*\}) \S+$", re.MULTILINE)


@pytest.mark.sanitized
@pytest.mark.parametrize("name", SCENARIOS)
def test_golden_output(node, name):
    def steady_part(metrics):
        text = MOVING.sub(r"\1 *", metrics.text)
        return INTEGRATED_ENERGY.sub(r"\1 *", text) if name == "p100" else text

    path = ROOT / "tests/golden" / f"{name}.prom"
    agent = node.load(name, driver={"frozen_at": 1000}).serve("--processes")
    if name == "h100":
        agent.until(lambda metrics: metrics.select("gpu_workload_allocated", slurm_job=4230))
    metrics = after_rounds(agent, 3)
    if not os.environ.get("GPUMETER_WRITE_GOLDEN") and steady_part(metrics) != path.read_text():
        # A name may be on its way. What lasts is shown as a diff.
        with contextlib.suppress(TimeoutError):
            metrics = agent.until(lambda later: steady_part(later) == path.read_text(), timeout=15)
    assert_valid(metrics.text)
    open_metrics = agent.get("/metrics", {"Accept": "application/openmetrics-text"}).body.decode()
    assert list(text_string_to_metric_families(open_metrics))
    assert_golden(path, steady_part(metrics))


def test_golden_metric_reference():
    assert_golden(ROOT / "docs/metrics.md", gpumeter("metrics").stdout)


@pytest.mark.parametrize("name", DASHBOARDS)
def test_golden_dashboards(name):
    assert_golden(CHART / "dashboards" / f"{name}.json", json.dumps(DASHBOARDS[name], indent=1) + "\n")


def test_golden_manifest(tmp_path):
    preface = "# The chart with its default values, written by `./dev golden`. See docs/kubernetes.md.\n"
    rendered = template(tmp_path, createNamespace=True)
    assert rendered.returncode == 0, rendered.stderr
    # Helm's releases differ in the blank lines that they leave.
    assert_golden(ROOT / "deploy/kubernetes/gpumeter.yaml", preface + re.sub(r"\n+", "\n", rendered.stdout))

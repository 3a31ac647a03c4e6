"""What the end-to-end tests share."""

import copy
import json
import os
import subprocess
import time

import pytest
import yaml

from tools.harness import BINARY, ROOT, SIMULATOR, TOOLS, Agent, read_costs, replace_file

MIB = 1 << 20
GIB = 1 << 30
SCENARIOS = sorted(path.stem for path in (ROOT / "sim/scenarios").glob("*.yaml"))
INTERVAL = 0.3


def need(present, what):
    """Skips a test that lacks something, except in CI, which must have everything."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")


def conda_tool(name):
    need((TOOLS / "bin" / name).exists(), f"{name} from conda-forge")
    return TOOLS / "bin" / name


def built_in(name):
    return yaml.safe_load((ROOT / "sim/scenarios" / f"{name}.yaml").read_text())


def gpumeter(*arguments, **options):
    return subprocess.run([BINARY, *map(str, arguments)], capture_output=True, text=True, timeout=60, **options)


def state(metrics):
    (current,) = [series.labels["state"] for series in metrics.select("gpumeter_driver_state") if series.value == 1]
    return current


def up(metrics):
    """The indexes of the GPUs that are up."""
    return [int(series.labels["gpu"]) for series in metrics.select("gpu_up") if series.value == 1]


def assert_valid(text):
    result = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True, text=True)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


class Node:
    """A simulated machine whose scenario can be edited while agents run on it."""

    def __init__(self, folder):
        self.folder = folder
        self.file = folder / "scenario.yaml"
        self.costs_file = folder / "costs"
        self.scenario = {}
        self.agents = []

    def load(self, name="h100", **changes):
        self.scenario = built_in(name)
        self.edit(**changes)
        return self

    def edit(self, driver=(), **changes):
        """Replaces top-level keys, and saves what was changed in `scenario` directly."""
        self.scenario.update(copy.deepcopy(changes))
        self.scenario["driver"].update(driver)
        replace_file(self.file, yaml.safe_dump(self.scenario, sort_keys=False))

    @property
    def environment(self):
        return {
            "GPUMETER_SIM_SCENARIO": str(self.file),
            "GPUMETER_SIM_COSTS": str(self.costs_file),
            "TMPDIR": str(self.folder),
            # Nothing of the machine that runs the tests may be asked about owners.
            **dict.fromkeys(["KUBECONFIG", "KUBERNETES_SERVICE_HOST", "DOCKER_HOST", "NODE_NAME", "SLURM_CONF"], ""),
            "GPUMETER_SLURM_COMMANDS": "none",
            "ASAN_OPTIONS": f"log_path={self.folder}/sanitizer",
            "UBSAN_OPTIONS": f"log_path={self.folder}/sanitizer",
            "TSAN_OPTIONS": f"log_path={self.folder}/sanitizer",
        }

    def start(self, *flags, demo=True, interval=INTERVAL, environment=(), prefix=(), binary=BINARY):
        """Without `demo`, the flags say where the library is, and the host is this node's folder."""
        host = (
            [f"--demo={self.file}"]
            if demo
            else [
                f"--path.rootfs={self.folder}/root",
                f"--path.sysfs={self.folder}/root/sys",
                f"--path.procfs={self.folder}/root/proc",
            ]
        )
        listen = [] if any("listen-address" in str(flag) for flag in flags) else ["--web.listen-address=127.0.0.1:0"]
        agent = Agent(
            [
                *prefix,
                binary,
                "serve",
                *host,
                *listen,
                f"--interval={interval}",
                f"--path.runtime={self.folder}/run",
                *flags,
            ],
            self.folder,
            {**self.environment, **dict(environment)},
        )
        self.agents.append(agent)
        return agent

    def serve(self, *flags, **options):
        """Starts an agent and waits until every GPU has had the two samples that rates need."""
        agent = self.start(*flags, **options)
        count = sum(gpu.get("count", 1) for gpu in self.scenario["gpus"])
        agent.until(lambda metrics: len(up(metrics)) == count)
        after_rounds(agent, 2)
        return agent

    def calls(self, name):
        return read_costs(self.costs_file)[name].calls

    def client_environment(self):
        return {**os.environ, **self.environment, "LD_LIBRARY_PATH": str(SIMULATOR.parent)}

    def python(self, program):
        """Runs a program with NVIDIA's binding on this node, and returns its `result`."""
        source = f"import ctypes, json, time\nfrom pynvml import *\n{program}\nprint(json.dumps(result))"
        done = subprocess.run(
            [conda_tool("python"), "-c", source],
            env=self.client_environment(),
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def close(self):
        for agent in self.agents:
            agent.stop()
        reports = [path.read_text() for path in self.folder.glob("sanitizer*")]
        assert not reports, reports[0]


def after_rounds(agent, rounds):
    """The scrape that comes this many whole rounds from now."""
    metrics = agent.metrics()
    time.sleep(metrics.get("gpumeter_interval_seconds") * (rounds - 0.5))
    calls = agent.metrics().get("gpumeter_driver_calls_total")
    return agent.until(lambda later: later.get("gpumeter_driver_calls_total") != calls)


def watch(agent, seconds):
    """Every scrape for a while."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        yield agent.metrics()
        time.sleep(0.05)


def over(agent, seconds):
    """Two scrapes some time apart, and the time between their samples."""

    def stamped():
        while True:
            stamp, metrics = agent.snapshot()["timestamp_seconds"], agent.metrics()
            if agent.snapshot()["timestamp_seconds"] == stamp:
                return metrics, stamp - min(series.value for series in metrics.select("gpumeter_sample_age_seconds"))

    first, began = stamped()
    time.sleep(seconds)
    last, ended = stamped()
    return first, last, ended - began


def rates(agent, seconds):
    """A function that gives the rate of the matching counters over this time."""
    first, last, span = over(agent, seconds)
    return lambda family, **labels: (last.sum(family, **labels) - first.sum(family, **labels)) / span

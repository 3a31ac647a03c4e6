"""What the end-to-end tests share."""

import contextlib
import copy
import json
import os
import shutil
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest
import yaml

from rounds import after_rounds
from tools.harness import BINARY, ROOT, SIMULATOR, TOOLS, Agent, read_costs, replace_file, wait_for
from tools.stores import Prometheus

MIB = 1 << 20
GIB = 1 << 30
SCENARIOS = sorted(path.stem for path in (ROOT / "sim/scenarios").glob("*.yaml"))
INTERVAL = 0.3
# A gap of three intervals is charged to no owner, so a test that adds up every round leaves a busy host more room.
LONG_INTERVAL = 1
# For a command that a busy host must not make give up.
PATIENT = "--timeout=60"


def need(present, what):
    """Skips a test that lacks something, except in CI, which must have everything."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")


def conda_tool(name):
    need((TOOLS / "bin" / name).exists(), f"{name} from conda-forge")
    return TOOLS / "bin" / name


def prometheus_for(folder, ports, **settings):
    """It scrapes every second. Each port's `instance` is its name in `ports`."""
    need(shutil.which("prometheus"), "prometheus")
    targets = [{"targets": [f"127.0.0.1:{port}"], "labels": {"instance": name}} for name, port in ports.items()]
    job = {"job_name": "gpumeter", "scrape_interval": "1s", "static_configs": targets}
    return Prometheus(folder / "prometheus", scrapes=[job], **settings)


def built_in(name):
    return yaml.safe_load((ROOT / "sim/scenarios" / f"{name}.yaml").read_text())


def gpumeter(*arguments, **options):
    return subprocess.run([BINARY, *map(str, arguments)], capture_output=True, text=True, timeout=60, **options)


def state_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except OSError:
        return "X"


def is_alive(pid):
    return state_of(pid) not in "XZ"


def open_directly(url):
    """Past any proxy that the environment names."""
    return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=10)


def state(metrics):
    (current,) = [series.labels["state"] for series in metrics.select("gpumeter_driver_state") if series.value == 1]
    return current


def up(metrics):
    """The indexes of the GPUs that are up."""
    return [int(series.labels["gpu"]) for series in metrics.select("gpu_up") if series.value == 1]


def assert_valid(text):
    result = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True, text=True)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


def assert_golden(path, text):
    if os.environ.get("GPUMETER_WRITE_GOLDEN"):
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    assert text == path.read_text()


def await_golden(name, read):
    """Names and rates take some rounds to arrive. What differs for good is shown as a diff."""
    path = ROOT / "tests/golden" / name
    if os.environ.get("GPUMETER_WRITE_GOLDEN"):
        time.sleep(6)
    else:
        with contextlib.suppress(TimeoutError):
            return wait_for(lambda: read() == path.read_text())
    assert_golden(path, read())


class NodeAgent(Agent):
    """A busy host can keep the probe waiting for three short intervals, and the GPUs are then rightly called stalled.
    `metrics`, `snapshot` and `until` wait for the end of a stall that no `hang` or `delay` in the scenario explains.
    A test that stalls the probe in some other way sets `expects_stalls`."""

    expects_stalls = False

    def __init__(self, node, command, environment):
        self.node = node
        super().__init__(command, node.folder, environment)

    def metrics(self):
        def stalls(metrics):
            faults = metrics.select("gpumeter_gpu_fault", state="stalled")
            return metrics.get("gpumeter_driver_state", state="stalled"), {int(one.labels["gpu"]) for one in faults}

        return self._explained(super().metrics, stalls)

    def snapshot(self):
        def stalls(snapshot):
            gpus = {gpu["index"] for gpu in snapshot["gpus"] if gpu["state"] == "stalled"}
            return snapshot["driver"]["state"] == "stalled", gpus

        return self._explained(super().snapshot, stalls)

    def _explained(self, read, stalls):
        faults = self.node.scenario.get("faults", [])
        held_up = {fault.get("gpu", "all") for fault in faults if fault.get("hang") or fault.get("delay")}

        def attempt():
            answer = read()
            driver, gpus = stalls(answer)
            explained = "all" in held_up or (gpus <= held_up and (gpus or not driver))
            return [answer] if explained or self.expects_stalls else None

        return wait_for(attempt, "the end of a stall that the scenario does not explain")[0]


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
        agent = NodeAgent(
            self,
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

    def costs(self):
        return read_costs(self.costs_file)

    def calls(self, name):
        return self.costs()[name].calls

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

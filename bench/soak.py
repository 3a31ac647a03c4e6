"""Injects random faults into a simulated driver and its sources of owners, under steady scraping and process churn."""

from __future__ import annotations

import argparse
import collections
import contextlib
import json
import os
import random
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any, Callable, NamedTuple

import fakes
import hosts

from tools.harness import BINARY, Agent, replace_file
from tools.metrics import Metrics

GPUS = 4
FAULTS_PER_SECOND = 9
CALLS = """UtilizationRates MemoryInfo_v2 FieldValues TotalEnergyConsumption Samples ProcessUtilization ClockInfo
ComputeRunningProcesses_v2 GpmSampleGet MigMode TemperatureV EventSetWait""".split()
ERRORS = "UNKNOWN GPU_IS_LOST RESET_REQUIRED NO_PERMISSION TIMEOUT NOT_FOUND INSUFFICIENT_SIZE NOT_READY".split()
JUNK = {"UtilizationRates": [2**32 - 1] * 2, "TotalEnergyConsumption": 1, "TemperatureV": [0, 9000], "Name": '\n"\\'}

Undo = Callable[[], object]


class World:
    """Each method whose name is in WEIGHTS starts a fault, and may return what ends it."""

    WEIGHTS = {
        "error": 330,
        "junk": 130,
        "delay": 70,
        "hang": 50,
        "event": 100,
        "log_line": 100,
        "reslice": 30,
        "kubelet_fails": 60,
        "api_fails": 60,
        "docker_hangs": 50,
        "crash": 3,
        "vanish": 3,
        "unload": 3,
        "reload": 3,
        "kill_probe": 3,
        "release": 5,
    }

    def __init__(self, folder: Path, stack: contextlib.ExitStack, chance: random.Random) -> None:
        self.folder, self.chance = folder, chance
        self.faults: list[dict[str, Any]] = []
        self.events: list[dict[str, int]] = []
        self.processes: dict[int, Any] = {}
        self.slices, self.jobs, self.loaded_at = 2, 0, time.time() - 1e5
        names = [f"pod-{number}" for number in range(8)]
        self.holdings = b"".join(fakes.holding(name, hosts.uuid(place % GPUS)) for place, name in enumerate(names))
        self.api = stack.enter_context(fakes.ApiServer(folder, [hosts.pod(name) for name in names]))
        self.kubelet = stack.enter_context(fakes.Kubelet(folder / "kubelet", self.holdings))
        self.docker = stack.enter_context(fakes.Docker(folder / "docker", {}))
        replace_file(folder / "root/dev/kmsg", "")
        self.save()
        flags = [f"--demo={folder}/scenario.yaml", f"--path.runtime={folder}", f"--path.rootfs={folder}/root"]
        flags += [
            f"--kubelet.socket={folder}/kubelet",
            f"--docker.socket={folder}/docker",
            *self.api.kubeconfig(folder),
        ]
        flags += ["--web.listen-address=127.0.0.1:0", "--interval=0.2", "--processes", "--metrics=native,dcgm"]
        self.agent = stack.enter_context(Agent([BINARY, "serve", *flags], folder, {"TMPDIR": str(folder)}))

    def save(self) -> None:
        on_gpus = [[hosts.on_gpu(pid, 10) for pid in self.processes if pid % GPUS == index] for index in range(GPUS)]
        gpus = [hosts.gpu(index, *on_gpus[index]) for index in range(GPUS - 1)]
        slices = [
            {"card": "h100-1g.10gb", "instance": 7 + slot, "processes": on_gpus[-1][slot :: self.slices]}
            for slot in range(self.slices)
        ]
        gpus.append(hosts.gpu(GPUS - 1, slices=slices))
        driver = {"loaded_at": self.loaded_at, "answers": {"SystemGetDriverVersion": "590.48.01"}}
        scenario = {"version": 1, "driver": driver, "gpus": gpus, "host": hosts.host(*self.processes.values())}
        replace_file(
            self.folder / "scenario.yaml", json.dumps({**scenario, "faults": self.faults, "events": self.events})
        )

    def churn(self) -> None:
        """A job takes one of a few pids, so pids are used again. One in ten is an owner that was never seen before."""
        self.jobs += 1
        pid, name = self.chance.randrange(1, 25), f"job-{self.jobs if self.jobs % 10 == 0 else self.jobs % 7}"
        service = {"pid": pid, "command": "job", "cgroup": f"/system.slice/{name}.service"}
        kinds = [service, hosts.in_docker(pid, name), hosts.in_pod(pid, f"pod-{pid % 8}"), hosts.as_user(pid, 1000)]
        self.processes[pid] = {**self.chance.choice(kinds), "started": self.jobs}
        self.processes.pop(self.chance.randrange(1, 25), None)

    def in_driver(self, **fault: Any) -> Undo:
        self.faults.append(fault)
        return lambda: self.faults.remove(fault)

    def in_call(self, **fault: Any) -> Undo:
        return self.in_driver(**{"gpu": self.chance.randrange(GPUS), "call": self.chance.choice(CALLS), **fault})

    def error(self) -> Undo:
        return self.in_call(error=self.chance.choice(ERRORS))

    def junk(self) -> Undo:
        call = self.chance.choice(list(JUNK))
        return self.in_call(call=call, answer=JUNK[call])

    def delay(self) -> Undo:
        return self.in_call(delay=self.chance.uniform(0.01, 0.3))

    def hang(self) -> Undo:
        return self.in_call(hang=True)

    def crash(self) -> Undo:
        return self.in_call(crash=True)

    def vanish(self) -> Undo:
        return self.in_driver(gpu=self.chance.randrange(GPUS), vanish=True)

    def unload(self) -> Undo:
        return self.in_driver(error=self.chance.choice(["DRIVER_NOT_LOADED", "LIB_RM_VERSION_MISMATCH"]))

    def reload(self) -> None:
        self.loaded_at = time.time()

    def reslice(self) -> None:
        self.slices = self.chance.randint(1, 7)

    def code(self) -> int:
        return self.chance.choice([13, 31, 43, 45, 48, 63, 79, 94, 119, 149])

    def event(self) -> None:
        kept = self.events if len(self.events) < 50 else []
        self.events = [*kept, {"gpu": self.chance.randrange(GPUS), "xid": self.code()}]

    def log_line(self) -> None:
        place = f"0000:{0x18 + 3 * self.chance.randrange(GPUS):02x}:00"
        text = f"NVRM: Xid (PCI:{place}): {self.code()}, pid={self.chance.randrange(30)}, name=job, Ch 8"
        with (self.folder / "root/dev/kmsg").open("a") as log:
            log.write(f"4,1,{time.monotonic_ns() // 1000},-;{text}\n")

    def kill_probe(self) -> None:
        for pid in self.agent.pids[1:]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def release(self) -> Undo:
        caller = subprocess.Popen([BINARY, "release", f"--path.runtime={self.folder}", "--", "sleep", "0.3"])

        def kill() -> None:
            caller.kill()
            caller.wait()

        return kill

    def kubelet_fails(self) -> Undo:
        self.kubelet.reply = self.chance.choice([None, self.chance.randbytes(200), self.holdings[:-9]])
        return lambda: setattr(self.kubelet, "reply", self.holdings)

    def api_fails(self) -> Undo:
        self.api.status = self.chance.choice([401, 403, 410, 500])
        if self.api.events.empty():
            self.api.events.put(self.chance.choice([None, {"type": "ERROR"}, "junk"]))
        return lambda: setattr(self.api, "status", 200)

    def docker_hangs(self) -> Undo:
        self.docker.hangs = True
        return lambda: setattr(self.docker, "hangs", False)


class Footprint(NamedTuple):
    memory_mib: float
    probe_memory_mib: float
    descriptors: float
    threads: float
    children: float


def status_of(pid: int) -> dict[str, int]:
    """Empty for a probe that has just ended."""
    try:
        return {
            key: int(number) for key, number in re.findall(r"(\w+):\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
        }
    except OSError:
        return {}


class Witness:
    """Scrapes five times a second, and keeps what is wrong."""

    def __init__(self, agent: Agent) -> None:
        self.agent, self.stop = agent, threading.Event()
        self.wrongs: list[str] = []
        self.footprints: list[Footprint] = []
        self.counters: dict[Any, float] = {}
        self.gpus_up: list[float] = []
        self.last = Metrics("")

    def run(self) -> None:
        while not self.stop.wait(0.2):
            try:
                self.scrape()
            except Exception as error:
                self.wrongs.append(f"a scrape failed: {error!r}")

    def scrape(self) -> None:
        reply = self.agent.get("/metrics")
        if reply.status != 200:
            raise ValueError(reply.status)
        self.last = Metrics(reply.body.decode())
        self.agent.snapshot()
        values: dict[Any, float] = {(one.name, *one.labels.items()): one.value for one in self.last}
        if len(values) < sum(1 for _ in self.last):
            self.wrongs.append("a series is there twice")
        if len(self.footprints) % 50 == 0:
            lint = subprocess.run(["promtool", "check", "metrics"], input=reply.body, capture_output=True)
            # It exits with 3 over style, such as DCGM's capitals.
            if lint.returncode not in (0, 3):
                self.wrongs.append(f"invalid: {lint.stderr.decode()}")
        # A workload that has been gone for minutes starts afresh.
        self.counters = {
            key: value for key, value in self.counters.items() if key in values or "workload" not in key[0]
        }
        for key, value in values.items():
            if key[0].endswith("_total"):
                if value < self.counters.get(key, 0):
                    self.wrongs.append(f"{key} fell from {self.counters[key]} to {value}")
                self.counters[key] = value
        self.gpus_up.append(self.last.sum("gpu_up"))
        self.footprints.append(self.footprint())

    def footprint(self) -> Footprint:
        agent, *probes = (status_of(pid) for pid in self.agent.pids)
        probe_memory = sum(probe.get("RssAnon", 0) for probe in probes)
        descriptors = len(os.listdir(f"/proc/{self.agent.process.pid}/fd"))
        return Footprint(agent["RssAnon"] / 1024, probe_memory / 1024, descriptors, agent["Threads"], len(probes))

    def usual(self, start: float, end: float) -> Footprint:
        """The medians over a part of the run."""
        part = self.footprints[int(start * len(self.footprints)) : int(end * len(self.footprints)) + 1]
        return Footprint(*(statistics.median(column) for column in zip(*part)))


def inject(world: World, count: int) -> collections.Counter[str]:
    made: collections.Counter[str] = collections.Counter()
    undos: dict[int, list[Undo]] = collections.defaultdict(list)
    start = time.monotonic()
    for number in range(count + 12):
        time.sleep(max(start + number / FAULTS_PER_SECOND - time.monotonic(), 0))
        for undo in undos.pop(number, []):
            undo()
        if number < count:
            (kind,) = world.chance.choices(list(World.WEIGHTS), list(World.WEIGHTS.values()))
            made[kind] += 1
            if undo := getattr(world, kind)():
                undos[number + world.chance.randint(2, 12)].append(undo)
        world.churn()
        world.save()
    return made


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        world = World(folder, stack, random.Random(options.seed))
        witness = Witness(world.agent)
        scraping = threading.Thread(target=witness.run, daemon=True)
        scraping.start()
        made = inject(world, round(options.minutes * 60 * FAULTS_PER_SECOND))
        witness.stop.set()
        scraping.join()
        world.agent.until(lambda metrics: metrics.sum("gpu_up") == GPUS, timeout=330)

    # Counters linger and history fills for five minutes, so a run has to be longer to show that memory is level.
    middle, end = witness.usual(0.45, 0.55), witness.usual(0.9, 1)
    allowed = Footprint(0.5 if options.minutes >= 15 else 3, 4, 4, 3, 1)
    witness.wrongs += [
        f"{name} grew" for name, a, b, room in zip(Footprint._fields, middle, end, allowed) if b > a + room
    ]
    if max(one.memory_mib + one.probe_memory_mib for one in witness.footprints) > 64:
        witness.wrongs.append("it took over 64 MiB")
    print(f"{made.total()} faults: {dict(made.most_common())}")
    print(
        f"{len(witness.footprints)} scrapes, with {statistics.mean(witness.gpus_up):.1f} of {GPUS} GPUs up on average"
    )
    print(f"{world.jobs} jobs, {witness.last.sum('gpumeter_probe_restarts_total'):.0f} restarts of the probe")
    for name, halfway, last, column in zip(Footprint._fields, middle, end, zip(*witness.footprints)):
        print(f"{name}: {halfway:.1f} halfway, {last:.1f} at the end, {max(column):.1f} at most")
    sys.exit("\n".join(witness.wrongs[:20]) or 0)


if __name__ == "__main__":
    main()

"""Compares gpumeter with nvidia-smi on a GPU host, idle and under load, and prints what gpumeter costs there.

It only reads from the GPUs, apart from the load that it runs. It exits with 1 if any reading differs.
"""

from __future__ import annotations

import argparse
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Iterator, NamedTuple

from tools import smi
from tools.harness import BINARY, ROOT, Agent, cpu_seconds, pss_mebibytes
from tools.metrics import Metrics


class Comparison(NamedTuple):
    """The two programs read at different moments, so gpumeter must lie between nvidia-smi's before and after."""

    family: str
    labels: dict[str, str]
    ours: float | None
    before: float | None
    after: float | None
    tolerance: float = 0

    def agrees(self) -> bool:
        theirs = [value for value in (self.before, self.after) if value is not None]
        if self.ours is None or not theirs:
            return self.ours is None and not theirs
        return min(theirs) - self.tolerance <= self.ours <= max(theirs) + self.tolerance


def compare(uuid: str, metrics: Metrics, before: smi.Report, after: smi.Report) -> Iterator[Comparison]:
    def comparison(
        family: str, labels: dict[str, str], first: float | None, last: float | None, tolerance: float = 0
    ) -> Comparison:
        return Comparison(family, labels, metrics.get(family, uuid=uuid, **labels), first, last, tolerance)

    for check in smi.checks():
        yield comparison(
            check.family, check.labels, before.value(uuid, check), after.value(uuid, check), check.tolerance
        )
    for (link, direction), first in before.link_bytes(uuid).items():
        yield comparison(
            "gpu_nvlink_bytes_total",
            {"link": link, "direction": direction},
            first,
            after.link_bytes(uuid).get((link, direction)),
            1024,
        )
    for (instance, part), mebibytes in after.slice_memory(uuid).items():
        size = None if mebibytes is None else mebibytes * smi.MIB
        yield comparison(f"gpu_mig_memory_{part}_bytes", {"gpu_instance": instance}, size, size, 2 * smi.MIB)


def compare_rates(uuid: str, earlier: Metrics, later: Metrics, span: float) -> Iterator[Comparison]:
    """nvidia-smi shows no energy or busy time, so each counter is held against the gauge that it adds up."""
    for counter, gauge, least in (
        ("gpu_energy_joules_total", "gpu_power_watts", 10),
        ("gpu_busy_seconds_total", "gpu_utilization_ratio", 0.1),
    ):
        first, last, level = earlier.get(counter, uuid=uuid), later.get(counter, uuid=uuid), later.get(gauge, uuid=uuid)
        if first is not None and last is not None and level is not None:
            yield Comparison(
                counter,
                {"rate_against": gauge},
                (last - first) / span,
                earlier.get(gauge, uuid=uuid),
                level,
                max(least, level / 10),
            )


def next_scrape(agent: Agent) -> tuple[Metrics, float]:
    """The scrape of a round that begins after now, and when that round began by the agent's own clock."""
    calls = agent.metrics().get("gpumeter_driver_calls_total")
    agent.until(lambda metrics: metrics.get("gpumeter_driver_calls_total") != calls)
    while True:
        made_at, metrics = agent.snapshot()["timestamp_seconds"], agent.metrics()
        if agent.snapshot()["timestamp_seconds"] == made_at:
            return metrics, made_at - min(
                (age.value for age in metrics.select("gpumeter_sample_age_seconds")), default=0
            )


def check_phase(phase: str, agent: Agent, command: list[str], seconds: float) -> int:
    earlier, began = next_scrape(agent)
    time.sleep(seconds)
    before = smi.Report(command)
    metrics, ended = next_scrape(agent)
    after = smi.Report(command)
    differences, compared, count = [], {"gpu_info", "gpu_up"}, 0
    for uuid in before.gpus:
        info = metrics.select("gpu_info", uuid=uuid)
        if metrics.get("gpu_up", uuid=uuid) != 1:
            differences.append(f"{uuid} is not up")
            continue
        name = f"GPU {info[0].labels['gpu']}"
        for label, path in smi.IDENTITY.items():
            if info[0].labels.get(label, "") != before.text(uuid, path):
                differences.append(f"{name} {label}: {info[0].labels.get(label)!r} against {before.text(uuid, path)!r}")
        for one in [*compare(uuid, metrics, before, after), *compare_rates(uuid, earlier, metrics, ended - began)]:
            compared.add(one.family)
            count += one.ours is not None
            if not one.agrees():
                differences.append(f"{name} {one.family} {one.labels}: {one.ours} against {one.before} to {one.after}")
    print(f"\n== {phase}: {count} readings compared, {len(differences)} differ", *differences, sep="\n")
    print("Utilisation:", *(series.value for series in metrics.select("gpu_utilization_ratio")))
    print("Not in nvidia-smi's report; the first series of each, to judge by eye:")
    for family, series in metrics.families.items():
        if family.startswith("gpu_") and family not in compared:
            print(f"  {family} {series[0].value:g}")
    return len(differences)


def print_costs(agent: Agent, seconds: float) -> None:
    pids = agent.pids
    cpu, driver, began = cpu_seconds(pids), agent.metrics().sum("gpumeter_driver_seconds_total"), time.monotonic()
    for _ in range(max(round(seconds), 1)):
        time.sleep(1)
        agent.get("/metrics", {"Accept-Encoding": "gzip"})
    span = time.monotonic() - began
    cpu, driver = cpu_seconds(pids) - cpu, agent.metrics().sum("gpumeter_driver_seconds_total") - driver
    snapshot = agent.snapshot()
    print(
        f"\n== Cost at a 1 s interval, scraped each second\nCPU: {cpu / span * 1e3:.2f} ms a second\n"
        f"Memory: {pss_mebibytes(pids):.1f} MiB PSS\n"
        f"Driver: {driver / span / max(len(snapshot['gpus']), 1) * 1e3:.2f} ms per GPU-second\n"
    )
    print(f"{'call':52} {'count':>7} {'each, ms':>9}")
    for name, cost in sorted(snapshot["driver"]["calls"].items(), key=lambda entry: -float(entry[1]["seconds"])):
        print(f"{name:52} {cost['count']:7} {cost['seconds'] / cost['count'] * 1e3:9.3f}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev hardware", description=__doc__)
    parser.add_argument("--binary", default=str(BINARY), help="a gpumeter built anywhere (default: build/gpumeter)")
    parser.add_argument(
        "--load",
        default=shlex.join([sys.executable, str(ROOT / "tools/cuda_load.py")]),
        help="a command that keeps the GPUs busy until it is stopped (default: PyTorch)",
    )
    parser.add_argument("--nvidia-smi", default="nvidia-smi")
    parser.add_argument("--seconds", type=float, default=10, help="the length of each step")
    parser.add_argument("--record", type=Path, metavar="FOLDER", help="also save idle.yaml and loaded.yaml there")
    options = parser.parse_args()

    def phase(name: str) -> int:
        differences = check_phase(name, agent, shlex.split(options.nvidia_smi), options.seconds)
        if options.record:
            options.record.mkdir(parents=True, exist_ok=True)
            subprocess.run(
                [options.binary, "record", options.record / f"{name}.yaml", f"--duration={max(options.seconds, 1)}"],
                check=True,
            )
        return differences

    with tempfile.TemporaryDirectory() as folder:
        command = [
            options.binary,
            "serve",
            "--interval=1s",
            "--pcie-sample",
            "--web.listen-address=127.0.0.1:0",
            f"--path.runtime={folder}",
        ]
        with Agent(command, Path(folder)) as agent:
            agent.until(lambda metrics: metrics.get("gpumeter_driver_state", state="starting") == 0, timeout=120)
            snapshot = agent.snapshot()
            if snapshot["driver"]["state"] != "ok":
                sys.exit(f"The driver is {snapshot['driver']['state']}: {snapshot['driver']['detail']}")
            print(f"Driver {snapshot['driver']['version']}{' (SIMULATED)' if snapshot['simulated'] else ''}")
            differences = phase("idle")
            load = subprocess.Popen(shlex.split(options.load))
            try:
                time.sleep(options.seconds)
                if load.poll() is not None:
                    sys.exit("The load ended early. Give one that works here with --load.")
                differences += phase("loaded")
                print_costs(agent, options.seconds)
            finally:
                load.terminate()
                load.wait()
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())

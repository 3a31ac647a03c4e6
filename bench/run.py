"""Measures gpumeter beside a plain Python exporter, on the simulator. docs/performance.md has the method."""

from __future__ import annotations

import argparse
import gzip
import http.client
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from bench.node import Node
from tools.harness import (
    BINARY,
    ROOT,
    TOOLS,
    cpu_seconds,
    descendants,
    forget_cached_build,
    free_port,
    pss_mebibytes,
    read_costs,
)

SERVE = f"{shlex.quote(str(BINARY))} serve --web.listen-address=127.0.0.1:{{port}}"
AS = f"{shlex.quote(str(BINARY))} as %s --web.listen-address=127.0.0.1:{{port}} --interval=1s"
TOOLS_REPLACED = ["dcgm-exporter", "tkestack-exporter", "process-exporter", "nvidia-exporter", "nvlink-exporter"]
WARM_UP_ROUNDS = 3


@dataclass
class Subject:
    name: str
    command: str
    path: str = "/metrics"
    accept: str = "text/plain"


BASELINE = Subject(
    "Python baseline", shlex.join([str(TOOLS / "bin/python"), str(ROOT / "bench/baseline.py"), "{port}"])
)
SUBJECTS = {
    "serve": Subject("serve", f"{SERVE} --interval=1s"),
    "processes": Subject("serve --processes", f"{SERVE} --interval=1s --processes"),
    "openmetrics": Subject("serve, OpenMetrics", f"{SERVE} --interval=1s", accept="application/openmetrics-text"),
    "json": Subject("serve, JSON API", f"{SERVE} --interval=1s", path="/api/v1/snapshot"),
    "default": Subject("serve, 5 s interval", SERVE),
    **{tool: Subject(f"as {tool}", AS % tool) for tool in TOOLS_REPLACED},
    "both": Subject("serve --metrics=native,dcgm", f"{SERVE} --interval=1s --metrics=native,dcgm"),
}


@dataclass
class Figures:
    series: int
    cpu: float
    scrape: float
    pss: float
    first_scrape: float
    driver_calls: float
    driver_cost: float


class Scraper:
    """Keeps its connection, as Prometheus does, and times a scrape up to its last byte."""

    def __init__(self, subject: Subject, port: int) -> None:
        self.subject = subject
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)

    def scrape(self) -> tuple[float, bytes]:
        headers = {"Accept-Encoding": "gzip", "Accept": self.subject.accept}
        began = time.perf_counter()
        self.connection.request("GET", self.subject.path, headers=headers)
        response = self.connection.getresponse()
        body = response.read()
        took = time.perf_counter() - began
        return took, gzip.decompress(body) if response.getheader("Content-Encoding") == "gzip" else body

    def await_every_gpu(self, gpus: int, process: subprocess.Popen[bytes]) -> None:
        """A scrape is full once it names every GPU's UUID, or for an exporter without UUIDs, its last index."""
        began = time.monotonic()
        while process.poll() is None and time.monotonic() - began < 60:
            try:
                body = self.scrape()[1]
                uuids = set(re.findall(rb"GPU-[0-9a-f-]{36}", body))
                if len(uuids) >= gpus or (not uuids and f'="{gpus - 1}"'.encode() in body):
                    return
            except OSError:
                self.connection.close()
            time.sleep(0.001)
        sys.exit(f"{self.subject.name} served nothing")


def driver_use(costs: Path) -> tuple[int, float]:
    counts = read_costs(costs)
    return (
        sum(cost.calls for name, cost in counts.items() if name != "field"),
        sum(cost.seconds for cost in counts.values()),
    )


def measure(subject: Subject, node: Node, rounds: int) -> Figures:
    port = free_port()
    costs = node.folder / f"costs-{port}"
    scraper = Scraper(subject, port)
    began = time.perf_counter()
    process = subprocess.Popen(
        shlex.split(subject.command.replace("{port}", str(port))),
        env={**os.environ, **node.environment(costs)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        scraper.await_every_gpu(node.gpus, process)
        first_scrape = time.perf_counter() - began
        pids = descendants(process.pid)
        # Halfway between rounds, so that each scrape is the first of its Snapshot.
        start = time.monotonic() + 0.5
        times, marks = [], []
        for number in range(WARM_UP_ROUNDS + rounds):
            time.sleep(max(start + number - time.monotonic(), 0))
            took, body = scraper.scrape()
            times.append(took)
            if number in (WARM_UP_ROUNDS - 1, WARM_UP_ROUNDS + rounds - 1):
                time.sleep(0.05)
                marks.append((cpu_seconds(pids), *driver_use(costs)))
        cpu, calls, cost = ((after - before) / rounds for before, after in zip(*marks))
        series = sum(1 for line in body.splitlines() if line and not line.startswith((b"#", b"{")))
        return Figures(
            series,
            cpu,
            statistics.median(times[WARM_UP_ROUNDS:]),
            pss_mebibytes(pids),
            first_scrape,
            calls / node.gpus,
            cost / node.gpus,
        )
    finally:
        process.terminate()
        process.wait()


def row(name: str, figures: Figures, baseline: Figures) -> str:
    return (
        f"| {name} | {figures.series or ''} | {figures.cpu * 1e3:.2f} ms ({figures.cpu / baseline.cpu:.2f}) "
        f"| {figures.scrape * 1e3:.2f} ms ({figures.scrape / baseline.scrape:.2f}) | {figures.pss:.1f} MiB "
        f"| {figures.first_scrape * 1e3:.0f} ms "
        f"| {figures.driver_calls:.0f} calls, {figures.driver_cost * 1e3:.2f} ms |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "commands",
        nargs="*",
        metavar="COMMAND",
        help="another exporter to measure, quoted, with {port} where its port goes",
    )
    parser.add_argument("--only", default=",".join(SUBJECTS), help="which of gpumeter's rows (default: %(default)s)")
    parser.add_argument("--gpus", type=int, default=8)
    parser.add_argument("--processes", type=int, default=64)
    parser.add_argument("--card", default="h100", help="a name from sim/cards")
    parser.add_argument("--slices", type=int, default=0, help="MIG slices on each H100, up to 7")
    parser.add_argument("--rounds", type=int, default=20, help="seconds to measure each row for")
    options = parser.parse_args()
    forget_cached_build()
    if not (TOOLS / "bin/python").exists():
        sys.exit("The baseline needs nvidia-ml-py from conda-forge: install micromamba and run this again.")
    subjects = [SUBJECTS[name] for name in options.only.split(",") if name]
    subjects += [Subject(command, command) for command in options.commands]

    print(
        f"{options.gpus} simulated GPUs ({options.card}) with {options.processes} processes, "
        "scraped once a second with gzip. In brackets: times the baseline.\n"
    )
    print("| | Series | CPU per second | Scrape time | PSS | First full scrape | Driver, per GPU-second |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        with Node(Path(folder), options.gpus, options.processes, options.card, options.slices) as node:
            baseline = measure(BASELINE, node, options.rounds)
            print(row(BASELINE.name, baseline, baseline), flush=True)
            for subject in subjects:
                print(row(subject.name, measure(subject, node, options.rounds), baseline), flush=True)


if __name__ == "__main__":
    main()

"""Measures gpumeter beside a plain Python exporter, on the simulator. docs/performance.md has the method."""

from __future__ import annotations

import argparse
import contextlib
import http.client
import json
import os
import shlex
import ssl
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator

from bench.clients import Client, Collector, Netdata, Scraper, Statsd
from bench.node import Node
from tools.certificates import make_certificate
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
PUSH = f"{SERVE.replace('{port}', '0')} --interval=1s --processes"
DOGSTATSD = f"{PUSH} --dogstatsd=udp://127.0.0.1:{{port}} --dogstatsd.interval=1s"
TOOLS_REPLACED = ["dcgm-exporter", "tkestack-exporter", "process-exporter", "nvidia-exporter", "nvlink-exporter"]
WARM_UP_ROUNDS = 3
STARTS = 7


def scraping(path: str = "/metrics", accept: str = "text/plain") -> Callable[[int], Scraper]:
    return lambda port: Scraper(http.client.HTTPConnection("127.0.0.1", port, timeout=30), path, accept)


def scraping_over_tls(port: int) -> Scraper:
    trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    trusting.check_hostname, trusting.verify_mode = False, ssl.CERT_NONE
    connection = http.client.HTTPSConnection("127.0.0.1", port, timeout=30, context=trusting)
    return Scraper(connection, "/metrics", "text/plain")


@dataclass
class Subject:
    name: str
    command: str
    client: Callable[[int], Client] = scraping()


BASELINE = Subject(
    "Python baseline", shlex.join([str(TOOLS / "bin/python"), str(ROOT / "bench/baseline.py"), "{port}"])
)
SUBJECTS = {
    "serve": Subject("serve", f"{SERVE} --interval=1s"),
    "processes": Subject("serve --processes", f"{SERVE} --interval=1s --processes"),
    "openmetrics": Subject(
        "serve, OpenMetrics", f"{SERVE} --interval=1s", scraping(accept="application/openmetrics-text")
    ),
    "tls": Subject("serve, TLS", f"{SERVE} --interval=1s --web.config.file={{folder}}/web.yaml", scraping_over_tls),
    "json": Subject("serve, JSON API", f"{SERVE} --interval=1s", scraping("/api/v1/snapshot")),
    "default": Subject("serve, 5 s interval", SERVE),
    **{tool: Subject(f"as {tool}", AS % tool) for tool in TOOLS_REPLACED},
    "both": Subject("serve --metrics=native,dcgm", f"{SERVE} --interval=1s --metrics=native,dcgm"),
    "dogstatsd": Subject("--dogstatsd", DOGSTATSD, Statsd),
    "dogstatsd-native": Subject("--dogstatsd, native names", f"{DOGSTATSD} --dogstatsd.names=native", Statsd),
    "otlp": Subject("--otlp", f"{PUSH} --otlp=http://127.0.0.1:{{port}} --otlp.interval=1s", Collector),
    "nv.plugin": Subject("as nv.plugin", f"{shlex.quote(str(BINARY))} as nv.plugin 1", Netdata),
}


@dataclass
class Figures:
    series: int
    cpu: float
    scrape: float | None
    pss: float
    first_scrape: float
    initialising: float
    driver_calls: float
    driver_cost: float


def await_every_gpu(name: str, client: Client, gpus: int, process: subprocess.Popen[bytes]) -> None:
    began = time.monotonic()
    while process.poll() is None and time.monotonic() - began < 60:
        with contextlib.suppress(OSError):
            if client.has_every_gpu(client.fetch()[1], gpus):
                return
        time.sleep(0.001)
    sys.exit(f"{name} served nothing")


def driver_use(costs: Path) -> tuple[int, float]:
    counts = read_costs(costs)
    return (
        sum(cost.calls for name, cost in counts.items() if name != "field"),
        sum(cost.seconds for cost in counts.values()),
    )


@contextlib.contextmanager
def started(subject: Subject, node: Node) -> Iterator[tuple[int, Client, Path, float]]:
    """Its pid, its client, the simulator's count of its calls, and how long it took to serve every GPU."""
    port = free_port()
    costs = node.folder / f"costs-{port}"
    client = subject.client(port)
    began = time.perf_counter()
    process = subprocess.Popen(
        shlex.split(subject.command.replace("{port}", str(port)).replace("{folder}", str(node.folder))),
        env={**os.environ, **node.environment(costs)},
        stdout=client.output or subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        await_every_gpu(subject.name, client, node.gpus, process)
        yield process.pid, client, costs, time.perf_counter() - began
    finally:
        process.terminate()
        process.wait()


def time_to_start(subject: Subject, node: Node) -> tuple[float, float]:
    """In all, and in the driver's initialisation where the subject says so. There the simulator parses its YAML."""
    with started(subject, node) as (_, client, _, took):
        if not (isinstance(client, Scraper) and subject.command.startswith(SERVE)):
            return took, 0
        client.path = "/api/v1/snapshot"
        return took, json.loads(client.fetch()[1])["driver"]["calls"]["nvmlInitWithFlags"]["seconds"]


def measure(subject: Subject, node: Node, rounds: int) -> Figures:
    starts = [time_to_start(subject, node) for _ in range(min(STARTS, rounds))]
    first_scrape, initialising = (statistics.median(times) for times in zip(*starts))
    with started(subject, node) as (pid, client, costs, _):
        pids = descendants(pid)
        # Halfway between rounds, so that each scrape is the first of its Snapshot.
        start = time.monotonic() + 0.5
        times, marks = [], []
        for number in range(WARM_UP_ROUNDS + rounds):
            time.sleep(max(start + number - time.monotonic(), 0))
            took, body = client.fetch()
            times += [] if took is None else [took]
            if number in (WARM_UP_ROUNDS - 1, WARM_UP_ROUNDS + rounds - 1):
                time.sleep(0.05)
                marks.append((cpu_seconds(pids), *driver_use(costs)))
        cpu, calls, cost = ((after - before) / rounds for before, after in zip(*marks))
        return Figures(
            client.count_series(body),
            cpu,
            statistics.median(times[WARM_UP_ROUNDS:]) if times else None,
            pss_mebibytes(pids),
            first_scrape,
            initialising,
            calls / node.gpus,
            cost / node.gpus,
        )


def row(name: str, figures: Figures, baseline: Figures) -> str:
    scrape = ""
    if figures.scrape and baseline.scrape:
        scrape = f"{figures.scrape * 1e3:.2f} ms ({figures.scrape / baseline.scrape:.2f})"
    initialising = f", {figures.initialising * 1e3:.0f} in nvmlInit" if figures.initialising else ""
    return (
        f"| {name} | {figures.series or ''} | {figures.cpu * 1e3:.2f} ms ({figures.cpu / baseline.cpu:.2f}) "
        f"| {scrape} | {figures.pss:.1f} MiB "
        f"| {figures.first_scrape * 1e3:.0f} ms{initialising} "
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
        make_certificate(Path(folder), "web")
        Path(folder, "web.yaml").write_text("tls_server_config: {cert_file: web.crt, key_file: web.key}")
        with Node(Path(folder), options.gpus, options.processes, options.card, options.slices) as node:
            baseline = measure(BASELINE, node, options.rounds)
            print(row(BASELINE.name, baseline, baseline), flush=True)
            for subject in subjects:
                print(row(subject.name, measure(subject, node, options.rounds), baseline), flush=True)


if __name__ == "__main__":
    main()

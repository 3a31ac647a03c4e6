"""Times a report over a back-filled week, or measures what a node costs Prometheus. All of it is simulated."""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

from bench.sizing import measure_sizes
from tools.backfill import Gpu, Scrape, Use, backfill, with_idle
from tools.harness import BINARY, cpu_seconds, wait_for
from tools.metrics import Metrics
from tools.stores import Prometheus, Store, VictoriaMetrics

HOUR = 3600
WEEK = 7 * 24 * HOUR
GPUS_PER_NODE = 8
TEAMS = 40


def jobs_of(chance: random.Random, start: float, end: float) -> list[Use]:
    """Half last under 18 minutes and one in a hundred over a day. One in fifty is a pod that returns under its name."""
    jobs: list[Use] = []
    while (start := start + chance.expovariate(1 / 900)) < end:
        length, load, team = chance.lognormvariate(7, 1.9), chance.random(), chance.randrange(TEAMS)
        name = f"train-{chance.getrandbits(48):012x}"
        owner = {"kind": "pod", "namespace": f"team-{team}", "pod": f"{name}-0", "container": "main"}
        info = {"image": "registry.example/trainer:2.9", "pod_uid": f"{chance.getrandbits(128):032x}"}
        job = Use(
            owner, start, start + length, load, 70 + 556 * load, 1, {**info, "owner_kind": "Job", "owner_name": name}
        )
        jobs.append(job._replace(owner=jobs[-1].owner, info=jobs[-1].info) if jobs and chance.random() < 0.02 else job)
        start += length
    return jobs


def fleet(count: int, interval: float, start: float, end: float) -> list[Gpu]:
    """Every agent is upgraded once, in a rollout that takes an hour, and comes back at another address."""
    chance, gpus = random.Random(1), []
    for number in range(count):
        if number % GPUS_PER_NODE == 0:
            node, upgrade = number // GPUS_PER_NODE, (start + end) / 2 + chance.uniform(0, HOUR)
            labels = {"job": "gpumeter", "node": f"gpu-{node:05}", "namespace": "monitoring", "container": "gpumeter"}
            scrapes = [
                Scrape(
                    {**labels, "instance": f"10.{run}.{node // 256}.{node % 256}:9400", "pod": f"gpumeter-{run}{node}"},
                    *span,
                    interval=interval,
                    phase=round(chance.uniform(0, interval), 3),
                    lag=5,
                )
                for run, span in enumerate([(start, upgrade), (upgrade + 5, end)])
            ]
        digits = f"{chance.getrandbits(128):032x}"
        uuid = f"GPU-{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"
        gpus.append(Gpu(uuid, with_idle(jobs_of(chance, start, end), start, end), scrapes))
    return gpus


def await_rest(store: Store) -> None:
    """It compacts for a while after a back-fill."""

    def is_resting() -> bool:
        before = cpu_seconds([store.process.pid])
        time.sleep(5)
        return cpu_seconds([store.process.pid]) - before < 0.25

    wait_for(is_resting, "the store to rest", 1800)


def time_report(store: Store, by: str, since: int, gpus: list[Gpu]) -> str:
    command = [BINARY, "report", "--prometheus", store.url, f"--since={since}", f"--until={since + WEEK}", f"--by={by}"]
    store_cpu, began = cpu_seconds([store.process.pid]), time.monotonic()
    with subprocess.Popen(
        [*map(str, command), "--price=2.5", "--json"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as run:
        assert run.stdout
        text = run.stdout.read()
        own = os.wait4(run.pid, 0)[2]
    took, store_cpu = time.monotonic() - began, cpu_seconds([store.process.pid]) - store_cpu
    report = json.loads(text)
    held = sum(use.seconds_within(since, since + WEEK) for gpu in gpus for use in gpu.uses if "pod" in use.owner)
    error = report["workloads"]["held_gpu_hours"] * HOUR / held - 1
    return (
        f"| {type(store).__name__} | {by} | {len(report['rows'])} | {took:.1f} s | {store_cpu:.1f} s | "
        f"{own.ru_utime + own.ru_stime:.1f} s | {error:+.4%} |"
    )


def measure_time(
    folder: Path, count: int, interval: float, rounds: int, kinds: list[type[Prometheus | VictoriaMetrics]]
) -> None:
    since = int(time.time()) - WEEK - HOUR
    start, end = since - HOUR, since + WEEK + HOUR // 2
    gpus = fleet(count, interval, start, end)
    with contextlib.ExitStack() as stack:
        stores = [stack.enter_context(kind(folder / kind.__name__)) for kind in kinds]
        backfill(stores, gpus, start, end)
        counters = Metrics(stores[0].request("/metrics").decode())
        samples = counters.sum("prometheus_tsdb_head_samples_appended_total") + counters.sum("vm_rows_inserted_total")
        jobs = sum("pod" in use.owner for gpu in gpus for use in gpu.uses)
        print(f"{count} GPUs, {jobs} jobs, {samples / 1e6:.0f} million samples, one every {interval:g} s\n")
        print(
            "| Store | By | Rows | Time | The store's CPU | gpumeter's CPU | Error in held time |\n" + "|---" * 7 + "|"
        )
        for store in stores:
            await_rest(store)
        for store in stores * rounds:
            for by in ("namespace", "workload"):
                print(time_report(store, by, since, gpus), flush=True)
        print(f"\nLoad average: {os.getloadavg()[0]:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench-report", description=__doc__)
    parser.add_argument("what", nargs="?", choices=["time", "size"], default="time")
    parser.add_argument("--gpus", type=int, help="default: 1000 for time, 400 for size")
    parser.add_argument("--interval", type=float, default=30, help="seconds between scrapes")
    parser.add_argument("--rounds", type=int, default=1, help="for time: how often to run each report")
    parser.add_argument("--victoria-metrics", action="store_true", help="for time: also fill and ask that store")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.what == "size":
            measure_sizes(Path(folder), (options.gpus or 400) // GPUS_PER_NODE, options.interval)
        else:
            kinds: list[type[Prometheus | VictoriaMetrics]] = [Prometheus, VictoriaMetrics]
            measure_time(
                Path(folder),
                options.gpus or 1000,
                options.interval,
                options.rounds,
                kinds[: 1 + options.victoria_metrics],
            )


if __name__ == "__main__":
    main()

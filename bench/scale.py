"""Measures gpumeter under many pods, pods that come and go, short jobs or scrapes. All of it is simulated."""

from __future__ import annotations

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import fakes
import hosts

from bench.node import Node
from bench.run import scraping
from tools.harness import BINARY, Agent, cpu_seconds, forget_cached_build, pss_mebibytes, replace_file

GPUS = 16
LINGER = 300
USUAL_COUNTS = {"pods": [110, 1100], "jobs": [100_000], "scrapes": [1, 16]}
HEADINGS = {
    "pods": "Pods | Series | CPU per second | Scrape time | PSS",
    "jobs": "When | Series | The agent's PSS",
    "scrapes": "Connections | Scrapes a second",
}


def write_scenario(folder: Path, processes: list[Any], host: Any) -> None:
    share = 80 * GPUS / max(len(processes), GPUS)
    gpus = [
        hosts.gpu(index, *(hosts.on_gpu(pid, share) for pid in processes if (pid - 1) % GPUS == index))
        for index in range(GPUS)
    ]
    replace_file(folder / "scenario.yaml", json.dumps({"version": 1, "extends": "h100", "gpus": gpus, "host": host}))


def serve(folder: Path, *flags: str) -> Agent:
    command = [BINARY, "serve", f"--demo={folder}/scenario.yaml", "--processes", "--web.listen-address=127.0.0.1:0"]
    return Agent([*command, f"--path.runtime={folder}", *flags], folder, {"TMPDIR": str(folder)})


def name_of(number: int) -> str:
    return f"inference-worker-5d8c7f9b6-{number:05}"


def pod(number: int) -> Any:
    return hosts.pod(name_of(number), annotations={f"note-{line}": "x" * 90 for line in range(100)})


def run_pods(folder: Path, numbers: range) -> bytes:
    """Gives each a process, and returns what the kubelet says of them."""
    write_scenario(folder, list(numbers), hosts.host(*(hosts.in_pod(pid, name_of(pid)) for pid in numbers)))
    return b"".join(fakes.holding(name_of(pid), f"{hosts.uuid((pid - 1) % GPUS)}::{pid}") for pid in numbers)


def crowded(folder: Path, count: int, rounds: int, turnover: int) -> str:
    """Each pod has a process on a GPU, a replica of it from the kubelet, and 10 KiB of JSON."""
    living = range(1, count + 1)
    with (
        fakes.ApiServer(folder, list(map(pod, living))) as api,
        fakes.Kubelet(folder / "k.sock", run_pods(folder, living)) as kubelet,
        serve(folder, "--interval=1s", f"--kubelet.socket={folder}/k.sock", *api.kubeconfig(folder)) as agent,
    ):
        agent.until(lambda metrics: len(hosts.allocated(metrics)) == count)
        # The simulator parses its file again at each change, so the probe would be charged for that.
        scraper, pids, times = scraping()(agent.port), [agent.process.pid] if turnover else agent.pids, []
        time.sleep(2.5)
        cpu, start = cpu_seconds(pids), time.monotonic()
        for number in range(1, rounds + 1):
            took, body = scraper.fetch()
            times.append(took)
            if turnover:
                for gone in living[:turnover]:
                    api.events.put({"type": "DELETED", "object": pod(gone)})
                    api.events.put({"type": "ADDED", "object": pod(gone + count)})
                living = range(living.start + turnover, living.stop + turnover)
                kubelet.reply = run_pods(folder, living)
            time.sleep(max(start + number - time.monotonic(), 0))
        cpu, scrape = (cpu_seconds(pids) - cpu) / rounds, statistics.median(times)
        return (
            f"| {count} | {scraper.count_series(body)} | {cpu * 1e3:.1f} ms | {scrape * 1e3:.1f} ms "
            f"| {pss_mebibytes(pids):.1f} MiB |"
        )


def scrape_flat_out(folder: Path, connections: int, seconds: int) -> str:
    """The agent has one core, and wrk another."""
    ours, theirs = (["taskset", "--cpu-list", str(core)] for core in sorted(os.sched_getaffinity(0))[:2])
    command = [*ours, BINARY, "serve", "--interval=1s", "--processes", "--web.listen-address=127.0.0.1:0"]
    with Node(folder, 8, 64) as node, Agent(command, folder, node.environment(folder / "costs")) as agent:
        agent.until(lambda metrics: metrics.sum("gpu_up") == node.gpus)
        options = ["--threads=1", f"--connections={connections}", f"--duration={seconds}"]
        said = subprocess.check_output(
            [*theirs, "wrk", *options, "--header=Accept-Encoding: gzip", f"http://127.0.0.1:{agent.port}/metrics"],
            text=True,
        )
    if "Non-2xx" in said or "errors" in said:
        raise RuntimeError(said)
    return f"| {connections} | {float(re.findall(r'Requests/sec: +(.+)', said)[0]):.0f} |"


def flood(folder: Path, jobs: int) -> None:
    """Each job is a service of its own that is in a sample or two. Pids are used again, as they are on a real host."""
    at_once = 500
    write_scenario(folder, [], hosts.host())
    with serve(folder, "--interval=200ms") as agent:

        def report(when: str) -> None:
            series = len(list(agent.metrics()))
            print(f"| {when} | {series} | {pss_mebibytes([agent.process.pid]):.1f} MiB |", flush=True)

        time.sleep(2)
        report("Before")
        pids = list(range(1, at_once + 1))
        for first in range(0, jobs, at_once):
            units = [
                {"pid": pid, "command": f"j{first}", "started": first + 1, "cgroup": f"/{first + pid}.service"}
                for pid in pids
            ]
            write_scenario(folder, pids, hosts.host(*units))
            agent.until(lambda metrics: metrics.select("gpu_process_memory_bytes", unit=f"{first + at_once}.service"))
        report(f"After {jobs} jobs")
        write_scenario(folder, [], hosts.host())
        time.sleep(LINGER + 5)
        agent.metrics()
        time.sleep(15)
        report("Five minutes later")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev scale", description=__doc__)
    parser.add_argument("what", choices=list(USUAL_COUNTS))
    parser.add_argument("counts", type=int, nargs="*", help="of pods, jobs or connections")
    parser.add_argument("--rounds", type=int, default=15, help="seconds to measure each count for")
    parser.add_argument("--turnover", type=int, default=0, help="pods to replace each second; leaves out the probe")
    options = parser.parse_args()
    forget_cached_build()
    print(f"| {HEADINGS[options.what]} |\n" + "|---" * (HEADINGS[options.what].count("|") + 1) + "|")
    for count in options.counts or USUAL_COUNTS[options.what]:
        with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
            if options.what == "pods":
                print(crowded(Path(folder), count, options.rounds, options.turnover), flush=True)
            elif options.what == "scrapes":
                print(scrape_flat_out(Path(folder), count, options.rounds), flush=True)
            else:
                flood(Path(folder), count)


if __name__ == "__main__":
    main()

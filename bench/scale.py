"""Measures gpumeter on a node that is crowded with pods, or through a flood of short jobs. All of it is simulated."""

from __future__ import annotations

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import fakes
import hosts

from bench.run import scraping
from tools.harness import BINARY, Agent, cpu_seconds, forget_cached_build, pss_mebibytes, replace_file

GPUS = 16
LINGER = 300


def write_scenario(folder: Path, processes: list[Any], host: Any) -> None:
    share = 80 * GPUS / max(len(processes), GPUS)
    gpus = [hosts.gpu(index, *(hosts.on_gpu(pid, share) for pid in processes[index::GPUS])) for index in range(GPUS)]
    replace_file(folder / "scenario.yaml", json.dumps({"version": 1, "extends": "h100", "gpus": gpus, "host": host}))


def serve(folder: Path, *flags: str) -> Agent:
    command = [BINARY, "serve", f"--demo={folder}/scenario.yaml", "--processes", "--web.listen-address=127.0.0.1:0"]
    return Agent([*command, f"--path.runtime={folder}", *flags], folder, {"TMPDIR": str(folder)})


def crowded(folder: Path, count: int, rounds: int) -> str:
    """Each pod has a process on a GPU, a replica of it from the kubelet, and 10 KiB of JSON."""
    names = [f"inference-worker-5d8c7f9b6-{number:05}" for number in range(count)]
    pods = [hosts.pod(name, annotations={f"note-{line}": "x" * 90 for line in range(100)}) for name in names]
    holdings = b"".join(fakes.holding(name, f"{hosts.uuid(pid % GPUS)}::{pid}") for pid, name in enumerate(names))
    processes = [hosts.in_pod(pid, name) for pid, name in enumerate(names, 1)]
    write_scenario(folder, list(range(1, count + 1)), hosts.host(*processes))
    with fakes.ApiServer(folder, pods) as api, fakes.Kubelet(folder / "k.sock", holdings):
        with serve(folder, "--interval=1s", f"--kubelet.socket={folder}/k.sock", *api.kubeconfig(folder)) as agent:
            series = len(list(agent.until(lambda metrics: len(hosts.allocated(metrics)) == count)))
            scraper, pids, times = scraping()(agent.port), agent.pids, []
            time.sleep(2.5)
            cpu, start = cpu_seconds(pids), time.monotonic()
            for number in range(1, rounds + 1):
                times.append(scraper.fetch()[0])
                time.sleep(max(start + number - time.monotonic(), 0))
            cpu = (cpu_seconds(pids) - cpu) / rounds
            scrape = statistics.median(times)
            return (
                f"| {count} | {series} | {cpu * 1e3:.1f} ms | {scrape * 1e3:.1f} ms | {pss_mebibytes(pids):.1f} MiB |"
            )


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
    parser.add_argument("what", choices=["pods", "jobs"])
    parser.add_argument("counts", type=int, nargs="*", help="default: 110 and 1100 pods, or 100000 jobs")
    parser.add_argument("--rounds", type=int, default=15, help="seconds to measure each number of pods for")
    options = parser.parse_args()
    forget_cached_build()
    if options.what == "pods":
        print("| Pods | Series | CPU per second | Scrape time | PSS |\n|---|---|---|---|---|")
    else:
        print("| | Series | The agent's PSS |\n|---|---|---|")
    for count in options.counts or {"pods": [110, 1100], "jobs": [100_000]}[options.what]:
        with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
            if options.what == "pods":
                print(crowded(Path(folder), count, options.rounds), flush=True)
            else:
                flood(Path(folder), count)


if __name__ == "__main__":
    main()

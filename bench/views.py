"""Times each view beside gpustat, on the simulator. docs/performance.md has the method."""

from __future__ import annotations

import argparse
import contextlib
import os
import pty
import statistics
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from typing import Mapping, Sequence

from bench.node import Node
from tools.harness import BINARY, TOOLS, Agent, cpu_seconds, descendants, forget_cached_build, pss_mebibytes

Command = Sequence[object]


def seconds_to_run(command: Command, environment: Mapping[str, str]) -> float:
    began = time.perf_counter()
    subprocess.run([str(word) for word in command], env=environment, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began


def time_commands(commands: Mapping[str, Command], environment: Mapping[str, str], runs: int) -> None:
    """They take turns, so that whatever else the host does slows them alike. The first is what the rest are held to."""
    rounds = [[seconds_to_run(command, environment) for command in commands.values()] for _ in range(runs)]
    medians = [statistics.median(times) for times in zip(*rounds)]
    for name, median in zip(commands, medians):
        print(f"| `{name}` | {median * 1e3:.0f} ms | {median / medians[0]:.3f} |", flush=True)


def discard(terminal: int) -> None:
    with contextlib.suppress(OSError):
        while os.read(terminal, 65536):
            pass


def cost_of(pids: Sequence[int], seconds: int) -> str:
    before = cpu_seconds(pids)
    time.sleep(seconds)
    return f"{(cpu_seconds(pids) - before) / seconds:.2%} of a core | {pss_mebibytes(pids):.1f} MiB"


def measure_top(flags: Sequence[str], environment: Mapping[str, str], seconds: int) -> str:
    ours, theirs = pty.openpty()
    screen = {**environment, "TERM": "xterm-256color", "COLUMNS": "160", "LINES": "50", "LC_ALL": "C.UTF-8"}
    with subprocess.Popen([str(BINARY), "top", *flags], env=screen, stdin=theirs, stdout=theirs) as top:
        os.close(theirs)
        threading.Thread(target=discard, args=(ours,), daemon=True).start()
        time.sleep(3)
        cost = cost_of(descendants(top.pid), seconds)
        top.terminate()
    return cost


def measure_page(agent: Agent, seconds: int) -> str:
    """What the agent spends while it is asked as an open page asks."""
    stop = threading.Event()

    def poll() -> None:
        while not stop.wait(1):
            agent.get("/api/v1/snapshot?watch", {"Accept-Encoding": "gzip"})

    threading.Thread(target=poll).start()
    time.sleep(3)
    cost = cost_of(agent.pids, seconds)
    stop.set()
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench-views", description=__doc__)
    parser.add_argument("--gpus", type=int, default=8)
    parser.add_argument("--processes", type=int, default=64)
    parser.add_argument("--slices", type=int, default=0, help="MIG slices on each GPU, up to 7")
    parser.add_argument("--runs", type=int, default=9, help="of each command")
    parser.add_argument("--seconds", type=int, default=15, help="to measure each live view for")
    options = parser.parse_args()
    forget_cached_build()
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        node = stack.enter_context(Node(folder, options.gpus, options.processes, slices=options.slices))
        environment = {**os.environ, **node.environment(folder / "costs")}
        agent = stack.enter_context(Agent([BINARY, "serve", "--web.listen-address=127.0.0.1:0"], folder, environment))
        agent.until(lambda metrics: metrics.sum("gpu_up") == options.gpus)
        print("| | Time | Times gpustat's |\n|---|---|---|")
        commands: dict[str, Command] = {
            "gpustat": [TOOLS / "bin/gpustat"],
            "status --direct": [BINARY, "status", "--direct"],
            "status": [BINARY, "status"],
            "status --json": [BINARY, "status", "--json"],
            "status --agent (100)": [BINARY, "status", "--timeout=9", *[f"--agent=127.0.0.1:{agent.port}"] * 100],
            "as gpustat": [BINARY, "as", "gpustat"],
            "as gpustat -f": [BINARY, "as", "gpustat", "-f"],
            "health --direct": [BINARY, "health", "--direct"],
            "health": [BINARY, "health"],
            "release -- true": [BINARY, "release", "--", "true"],
        }
        time_commands(commands, environment, options.runs)
        print("\n| | CPU | PSS |\n|---|---|---|")
        print(f"| `top --direct` | {measure_top(['--direct'], environment, options.seconds)} |", flush=True)
        print(f"| `top` | {measure_top([], environment, options.seconds)} |", flush=True)
        print(f"| The agent, with a page open | {measure_page(agent, options.seconds)} |")
        began = time.perf_counter()
        agent.stop()
        print(f"\nThe agent ended {(time.perf_counter() - began) * 1e3:.0f} ms after SIGTERM.")


if __name__ == "__main__":
    main()

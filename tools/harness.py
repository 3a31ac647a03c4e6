"""Starts and measures an agent. The tests, the benchmark and the hardware check share it."""

from __future__ import annotations

import http.client
import json
import os
import re
import socket
import struct
import subprocess
import time
from pathlib import Path
from typing import Any, Callable, Mapping, NamedTuple, Optional, Sequence, TypeVar

from tools.metrics import Metrics

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("GPUMETER_TEST_BUILD", "build")
BINARY = BUILD / "gpumeter"
SIMULATOR = BUILD / "sim" / "libnvidia-ml.so.1"
TOOLS = Path(os.environ.get("GPUMETER_TOOLS", Path.home() / ".cache/gpumeter/tools"))

T = TypeVar("T")


def wait_for(condition: Callable[[], Optional[T]], what: str = "a condition", timeout: float = 30) -> T:
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(0.03)
    return result


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def replace_file(path: Path, text: str) -> None:
    """In one step, so that a reader never sees half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(path.name + ".draft")
    draft.write_text(text)
    draft.replace(path)


def descendants(pid: int) -> list[int]:
    """A process and all below it."""
    children: dict[int, list[int]] = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            children.setdefault(int(stat.read_bytes().rpartition(b")")[2].split()[1]), []).append(int(stat.parent.name))
        except (OSError, IndexError):
            continue
    family = [pid]
    for member in family:
        family.extend(children.get(member, []))
    return family


def cpu_seconds(pids: Sequence[int]) -> float:
    """From each process's CPU clock, which counts nanoseconds where /proc/PID/stat counts ticks."""
    return sum(time.clock_gettime((~pid << 3) | 2) for pid in pids)


def pss_mebibytes(pids: Sequence[int]) -> float:
    rollups = "".join(Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids)
    return sum(int(size) for size in re.findall(r"^Pss: +(\d+)", rollups, re.MULTILINE)) / 1024


def forget_cached_build() -> None:
    """A file that has just been written is cached in large pieces, which are mapped whole and swell the PSS."""
    for path in (BINARY, SIMULATOR):
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


class Cost(NamedTuple):
    calls: int
    seconds: float


def read_costs(path: Path) -> dict[str, Cost]:
    """The simulator's count of calls and of their published cost."""
    records = struct.iter_unpack("48sQQ", path.read_bytes() if path.exists() else b"")
    return {name.rstrip(b"\0").decode(): Cost(calls, cost / 1e6) for name, calls, cost in records}


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


class Agent:
    """A running `gpumeter serve`, on a port of its own choosing."""

    def __init__(self, command: Sequence[object], folder: Path, environment: Mapping[str, str] = {}) -> None:
        self.log_file = folder / f"agent-{time.monotonic_ns()}.log"
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(
                [str(word) for word in command],
                env={**os.environ, **environment},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.port = int(wait_for(self._announced_port, "the agent to listen"))

    def _announced_port(self) -> str | None:
        if self.process.poll() is not None:
            raise RuntimeError(f"the agent ended: {self.log}")
        match = re.search(r"serving https?://\S*:(\d+)/", self.log)
        return match[1] if match else None

    def __enter__(self) -> Agent:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def log(self) -> str:
        return self.log_file.read_text()

    @property
    def pids(self) -> list[int]:
        return descendants(self.process.pid)

    def get(self, path: str, headers: Mapping[str, str] = {}, host: str = "127.0.0.1", method: str = "GET") -> Reply:
        connection = http.client.HTTPConnection(host, self.port, timeout=10)
        try:
            connection.request(method, path, headers=dict(headers))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def metrics(self) -> Metrics:
        return Metrics(self.get("/metrics").body.decode())

    def snapshot(self) -> Any:
        return json.loads(self.get("/api/v1/snapshot").body)

    def until(self, condition: Callable[[Metrics], object], timeout: float = 30) -> Metrics:
        """The first scrape that meets `condition`."""

        def scrape() -> Metrics | None:
            metrics = self.metrics()
            return metrics if condition(metrics) else None

        try:
            return wait_for(scrape, "the metrics to meet a condition", timeout)
        except TimeoutError as error:
            raise TimeoutError(f"{error}; the agent said:\n{self.log}") from None

    def stop(self) -> int:
        self.process.terminate()
        try:
            return self.process.wait(10)
        finally:
            self.process.kill()

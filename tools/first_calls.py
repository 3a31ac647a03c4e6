"""Finds which of its own functions a running program calls, with a breakpoint on each that fires once. x86-64 only."""

from __future__ import annotations

import ctypes
import os
import signal
import subprocess
import time
from collections import defaultdict
from pathlib import Path
from typing import Sequence

PEEK_USER, POKE_USER, CONTINUE, SEIZE = 3, 6, 7, 0x4206
FOLLOW_THREADS = 0x8
ANY_THREAD = 0x40000000
INSTRUCTION_POINTER = 16 * 8
BREAKPOINT = b"\xcc"

ptrace = ctypes.CDLL(None).ptrace
ptrace.argtypes, ptrace.restype = [ctypes.c_long] * 4, ctypes.c_long


def functions_of(binary: Path) -> dict[int, list[str]]:
    """The names at each address."""
    names = defaultdict(list)
    for line in subprocess.check_output(["readelf", "--syms", "--wide", binary], text=True).splitlines():
        if (words := line.split())[3:4] == ["FUNC"] and words[6] != "UND":
            names[int(words[1], 16)].append(words[7])
    return names


class Traced:
    def __init__(self, pid: int, addresses: Sequence[int]) -> None:
        self.base = int(Path(f"/proc/{pid}/maps").read_text().partition("-")[0], 16)
        self.memory = os.open(f"/proc/{pid}/mem", os.O_RDWR)
        self.first_bytes = {address: os.pread(self.memory, 1, self.base + address) for address in addresses}
        for thread in os.listdir(f"/proc/{pid}/task"):
            if ptrace(SEIZE, int(thread), 0, FOLLOW_THREADS) != 0:
                raise PermissionError(f"cannot trace thread {thread}")
        for address in addresses:
            os.pwrite(self.memory, BREAKPOINT, self.base + address)

    def take_back(self, thread: int) -> int:
        """Removes the breakpoint at which `thread` has stopped, and returns its address."""
        place = int(ptrace(PEEK_USER, thread, INSTRUCTION_POINTER, 0)) - 1
        os.pwrite(self.memory, self.first_bytes[place - self.base], place)
        ptrace(POKE_USER, thread, INSTRUCTION_POINTER, place)
        return place - self.base


def functions_called(binary: Path, pids: Sequence[int], seconds: float) -> list[list[str]]:
    """The names of each, in the order of their first calls. The processes do not survive this."""
    names = functions_of(binary)
    traced = {pid: Traced(pid, list(names)) for pid in pids}
    called: list[int] = []
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        thread, status = os.waitpid(-1, os.WNOHANG | ANY_THREAD)
        if thread == 0 or not os.WIFSTOPPED(status):
            time.sleep(0.0001)
            continue
        is_event, number = status >> 16 != 0, os.WSTOPSIG(status)
        if number == signal.SIGTRAP and not is_event:
            pid = next(pid for pid in pids if os.path.exists(f"/proc/{pid}/task/{thread}"))
            called.append(traced[pid].take_back(thread))
        ptrace(CONTINUE, thread, 0, 0 if is_event or number == signal.SIGTRAP else number)
    for pid in pids:
        os.kill(pid, signal.SIGKILL)
    while any(os.path.exists(f"/proc/{pid}/task") and len(os.listdir(f"/proc/{pid}/task")) > 1 for pid in pids):
        os.waitpid(-1, os.WNOHANG | ANY_THREAD)
    return [names[address] for address in dict.fromkeys(called)]

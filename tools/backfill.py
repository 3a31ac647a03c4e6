"""Fills a store with what agents would have served, as docs/attribution.md describes it, for a made-up past."""

from __future__ import annotations

import bisect
import math
import struct
from array import array
from dataclasses import dataclass, field
from typing import Iterator, Mapping, NamedTuple, Sequence

from tools import protobuf
from tools.stores import Store

Labels = Mapping[str, str]

LINGER = 300
IDLE_WATTS = 70
IDLE, UNATTRIBUTED = {"kind": "idle"}, {"kind": "unattributed"}
STALE = struct.pack("<Q", 0x7FF0000000000002)


class Use(NamedTuple):
    """Each second from `start` to `end`, the owner is handed these amounts."""

    owner: Labels
    start: float
    end: float
    busy: float | None = None
    watts: float = IDLE_WATTS
    held: float = 1
    info: Labels = {}

    def seconds_within(self, start: float, end: float) -> float:
        return max(min(self.end, end) - max(self.start, start), 0)


class Scrape(NamedTuple):
    """One target's view of an agent that runs from `agent_start` to `agent_end`."""

    labels: Labels
    agent_start: float
    agent_end: float
    interval: float = 30
    phase: float = 0
    outages: Sequence[tuple[float, float]] = ()
    honor_labels: bool = True
    clock_error: float = 0
    lag: float = 0  # the most by which a scrape's readings are older than it

    def times(self, start: float, end: float) -> list[float]:
        first = math.floor((max(start, self.agent_start) - self.phase) / self.interval) + 1
        last = math.floor((min(end, self.agent_end) - self.phase) / self.interval)
        times = (self.phase + number * self.interval for number in range(first, last + 1))
        return [time for time in times if not any(begin < time < finish for begin, finish in self.outages)]

    def label(self, own: Labels) -> dict[str, str]:
        if self.honor_labels:
            return {**self.labels, **own}
        return {**{f"exported_{key}" if key in self.labels else key: own[key] for key in own}, **self.labels}


@dataclass
class Gpu:
    uuid: str
    uses: list[Use]
    scrapes: list[Scrape]
    model: str = "NVIDIA H100 80GB HBM3"


def with_idle(jobs: Sequence[Use], start: float, end: float) -> list[Use]:
    """For jobs that have the whole GPU, one after another."""
    free = zip([start, *(job.end for job in jobs)], [*(job.start for job in jobs), end])
    return [*jobs, *(Use(IDLE, begin, finish) for begin, finish in free if finish > begin)]


@dataclass
class Account:
    """One run of an owner's counters from 0."""

    owner: Labels
    start: float
    end: float
    uses: list[Use] = field(default_factory=list)

    def counter(self, amount: str, times: Sequence[float]) -> list[float]:
        values: list[float] = []
        total = 0.0
        for use in self.uses:
            rate = getattr(use, amount) or 0
            if use.start >= times[-1]:
                break
            if use.end > times[0]:
                values += [round(total, 6)] * (bisect.bisect(times, use.start) - len(values))
                during = times[len(values) : bisect.bisect(times, use.end)]
                values += [round(total + rate * (time - use.start), 6) for time in during]
            total += rate * (use.end - use.start)
        return values + [round(total, 6)] * (len(times) - len(values))

    def shows_busy(self, time: float) -> bool:
        begun = [use for use in self.uses if use.start < time] or self.uses
        return begun[-1].busy is not None or (time > begun[-1].end and any(use.busy for use in begun))


def accounts_of(gpu: Gpu, scrape: Scrape) -> list[Account]:
    accounts = [Account(owner, scrape.agent_start, scrape.agent_end) for owner in (IDLE, UNATTRIBUTED)]
    latest = {frozenset(account.owner.items()): account for account in accounts}
    for whole in sorted(gpu.uses, key=lambda use: use.start):
        use = whole._replace(start=max(whole.start, scrape.agent_start), end=min(whole.end, scrape.agent_end))
        if use.end <= use.start:
            continue
        key = frozenset(use.owner.items())
        if key not in latest or latest[key].end < use.start:
            latest[key] = Account(use.owner, use.start, use.end)
            accounts.append(latest[key])
        latest[key].uses.append(use)
        latest[key].end = max(latest[key].end, use.end + LINGER)
    return accounts


def stamp(time: float, value: bytes = bytes(8)) -> bytes:
    return protobuf.field(2, b"\x09" + value + b"\x10" + protobuf.varint(round(time * 1000)))


def encoded(labels: Labels, stamps: Sequence[bytes], values: Sequence[float], then: bytes) -> bytes:
    """A TimeSeries of remote write. Its samples are all of one size, so the values are laid in a byte at a time."""
    samples, raw = bytearray(b"".join(stamps)), array("d", values).tobytes()
    for byte in range(8):
        samples[3 + byte :: len(stamps[0])] = raw[byte::8]
    names = (protobuf.field(1, protobuf.field(1, key), protobuf.field(2, labels[key])) for key in sorted(labels))
    return protobuf.field(1, *names, bytes(samples), then)


def families(account: Account, scrape: Scrape, times: Sequence[float]) -> Iterator[tuple[str, Labels, list[float]]]:
    yield "gpu_workload_held_seconds_total", {}, account.counter("held", times)
    yield "gpu_workload_energy_joules_total", {}, account.counter("watts", times)
    if account.owner["kind"] != "idle":
        yield "gpu_workload_busy_seconds_total", {}, account.counter("busy", times)
    if account.owner["kind"] not in ("idle", "unattributed", "other"):
        yield "gpu_workload_start_timestamp_seconds", {}, [round(account.start + scrape.clock_error, 3)] * len(times)
        yield "gpu_workload_info", account.uses[0].info, [1] * len(times)


class Timeline:
    """A target's scrapes within one slice of time."""

    def __init__(self, scrape: Scrape, start: float, end: float) -> None:
        self.times = scrape.times(start, end)
        self.stamps = [stamp(time) for time in self.times]
        self.read_at = [time - scrape.lag * (time * 0.618034 % 1) for time in self.times]


def series_of(gpu: Gpu, scrape: Scrape, accounts: Sequence[Account], timeline: Timeline) -> Iterator[bytes]:
    times, own = timeline.times, {"gpu": "0", "uuid": gpu.uuid}
    labels = scrape.label({"__name__": "gpu_info", "name": gpu.model, **own})
    yield encoded(labels, timeline.stamps, [1] * len(times), b"")
    for account in accounts:
        if account.end < times[0] or account.start >= times[-1]:
            continue
        first, end = bisect.bisect(times, account.start), bisect.bisect(times, account.end)
        if first == end:
            continue
        returns = end < len(times) and any(
            other.owner == account.owner and account.end < other.start < times[end] for other in accounts
        )
        stale = stamp(times[end], STALE) if end < len(times) and not returns else b""
        for name, more, values in families(account, scrape, timeline.read_at[first:end]):
            stamps = timeline.stamps[first:end]
            if "busy" in name and any(use.busy is None for use in account.uses):
                shown = [index for index, time in enumerate(times[first:end]) if account.shows_busy(time)]
                stamps, values = [stamps[index] for index in shown], [values[index] for index in shown]
            if values:
                yield encoded(scrape.label({"__name__": name, **own, **account.owner, **more}), stamps, values, stale)


def backfill(stores: Sequence[Store], gpus: Sequence[Gpu], start: float, end: float) -> None:
    """In order of time, since Prometheus takes nothing that is an hour older than its newest sample."""
    step, most_bytes = 3500, 4 << 20
    targets = [(gpu, scrape, accounts_of(gpu, scrape)) for gpu in gpus for scrape in gpu.scrapes]
    for begin in range(math.floor(start), math.ceil(end), step):
        timelines: dict[int, Timeline] = {}
        message = bytearray()
        for number, (gpu, scrape, accounts) in enumerate(targets, 1):
            if id(scrape) not in timelines:
                timelines[id(scrape)] = Timeline(scrape, begin, min(begin + step, end))
            if timelines[id(scrape)].times:
                message += b"".join(series_of(gpu, scrape, accounts, timelines[id(scrape)]))
            if len(message) > most_bytes or number == len(targets):
                for store in stores:
                    store.write(bytes(message))
                message.clear()
    for store in stores:
        store.flush()

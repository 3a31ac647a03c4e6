"""Waits for an agent's rounds, and measures over whole ones."""

import time
from typing import NamedTuple

import pytest

from tools.harness import wait_for
from tools.metrics import Metrics


def sample_ages(metrics):
    """For each GPU that is up, by index."""
    return {
        int(series.labels["gpu"]): metrics.get("gpumeter_sample_age_seconds", **series.labels)
        for series in metrics.select("gpu_up")
        if series.value == 1
    }


def after_rounds(agent, rounds):
    """The first scrape after every GPU that is up has begun and ended this many more rounds.

    It keeps to /metrics, since a request to the JSON API changes how often the agent reads /proc.
    """
    asked_at = counted_to = time.monotonic()
    metrics = agent.metrics()

    def has_new_round():
        nonlocal asked_at, metrics
        formerly_asked_at, former = asked_at, metrics
        asked_at, metrics = time.monotonic(), agent.metrics()
        # A text that has changed was made after the former one was asked for.
        sampled_after = formerly_asked_at - max(sample_ages(metrics).values(), default=0)
        return metrics.text != former.text and sampled_after >= counted_to

    for _ in range(rounds):
        wait_for(has_new_round, "a round", 30 + 2 * metrics.get("gpumeter_interval_seconds"))
        counted_to = time.monotonic() - min(sample_ages(metrics).values(), default=0)
    return metrics


def watch(agent, seconds):
    """Every scrape for a while."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        yield agent.metrics()
        time.sleep(0.05)


class Stamped(NamedTuple):
    """One snapshot in both forms, with when it was made and each GPU that is up was sampled, by the agent's clock."""

    metrics: Metrics
    snapshot: dict
    made_at: float
    sampled_at: dict


def stamped(agent, condition=lambda scrape: True, timeout=60):
    """The first Stamped that meets `condition`."""

    def attempt():
        snapshot, metrics = agent.snapshot(), agent.metrics()
        made_at = snapshot["timestamp_seconds"]
        scrape = Stamped(metrics, snapshot, made_at, {gpu: made_at - age for gpu, age in sample_ages(metrics).items()})
        return agent.snapshot()["timestamp_seconds"] == made_at and condition(scrape) and scrape

    return wait_for(attempt, "a scrape with its time", timeout)


def prompt(agent, since=0):
    """A Stamped whose round began at `since` or later and took under 0.1 s, so that its readings are of one moment."""

    def is_prompt(scrape):
        began = min(scrape.sampled_at.values(), default=0)
        return began >= max(since, scrape.made_at - 0.1)

    time.sleep(max(since - time.time(), 0))
    return stamped(agent, is_prompt)


def window(agent, seconds):
    first = prompt(agent)
    return first, prompt(agent, max(first.sampled_at.values()) + seconds)


def span_of(first, last):
    return max(last.sampled_at.values()) - max(first.sampled_at.values())


def over(agent, seconds):
    """Two scrapes whose samples are at least this far apart, and the time between those."""
    first, last = window(agent, seconds)
    return first.metrics, last.metrics, span_of(first, last)


def rates(agent, seconds):
    """A function that gives the rate of the matching counters, over this long a time that the agent watched whole.

    The driver counts busy time in steps of 0.2 s, and a round may take 0.1 s: allow 0.3 / `seconds` of a busy rate.
    """

    def watched_window():
        first, last = window(agent, seconds)
        for gpu in first.sampled_at.keys() & last.sampled_at.keys():
            before, after = (one.metrics.sum("gpu_workload_held_seconds_total", gpu=gpu) for one in (first, last))
            if after - before != pytest.approx(last.sampled_at[gpu] - first.sampled_at[gpu], abs=0.02):
                return None
        return first.metrics, last.metrics, span_of(first, last)

    first, last, span = wait_for(watched_window, "held time to keep up with the clock", 60)
    return lambda family, **labels: (last.sum(family, **labels) - first.sum(family, **labels)) / span

"""Who holds the GPUs, and how much of that do they use?"""

from __future__ import annotations

from typing import Callable

from tools.dashboards.grafana import BAR, Column, choice, dashboard, graph, heading, stat, table, text_box
from tools.dashboards.queries import BUSY, HELD, JOULES, NAMED, NAMES, WORKLOAD

CHOSEN = f'job=~"$job", namespace=~"$namespace", user=~"$user", {NAMED}'
RANGE, STEP = "$__range", "$__rate_interval"
ESTIMATE = "Prometheus estimates this and misses very short jobs. `gpumeter report` is exact."
MEASURED_ONLY = "Workloads whose use cannot be measured are left out."

# Adds up a query that has a series for each workload and GPU.
Sum = Callable[[str], str]


def over(function: str, family: str, window: str) -> str:
    return f"{function}({family}{{{CHOSEN}}}[{window}])"


def measured(query: str, window: str) -> str:
    """Only where busy time was there for nearly all of the held time."""
    scrapes = f"{over('count_over_time', BUSY, window)} >= 0.95 * {over('count_over_time', HELD, window)}"
    return f"({query} and {scrapes})"


def unused(function: str, window: str) -> str:
    return measured(f"clamp_min({over(function, HELD, window)} - {over(function, BUSY, window)}, 0)", window)


def in_all(query: str) -> str:
    return f"sum({query})"


def by_owner(query: str) -> str:
    """The last of these labels that a workload has."""
    for label in ("kind", "container", "unit", "user", "namespace"):
        query = f'label_replace({query}, "owner", "$1", "{label}", "(.+)")'
    return f"sum by (kind, owner) ({query})"


def by_detail(labels: str, present: str) -> Sum:
    """By labels of gpu_workload_info. topk keeps one row where a name has passed from one owner to another."""
    info = f'last_over_time(gpu_workload_info{{{CHOSEN}, {present}!=""}}[{RANGE}])'
    details = f"topk by ({WORKLOAD}) (1, group by ({WORKLOAD}, {labels}) ({info}))"
    return lambda query: (
        f"sum by (namespace, {labels}) (sum by ({WORKLOAD}) ({query}) * on ({WORKLOAD}) group_right () {details})"
    )


def priced(hours: str) -> str:
    """Absent until a price is given."""
    return f"{hours} * $price and on () vector($price) > 0"


def totals(add: Sum) -> list[Column]:
    held, busy = (over("increase", family, RANGE) for family in (HELD, BUSY))
    held_hours, unused_hours = f"{add(held)} / 3600", f"{add(unused('increase', RANGE))} / 3600"
    efficiency = f"{add(measured(busy, RANGE))} / ({add(measured(held, RANGE))} > 0)"
    return [
        Column("GPU-hours held", held_hours),
        Column("GPU-hours unused", unused_hours),
        Column("Efficiency", efficiency, "percentunit", BAR),
        Column("Energy", f"{add(over('increase', JOULES, RANGE))} / 3.6e6", "kwatth"),
        Column("Cost", priced(held_hours)),
        Column("Waste", priced(unused_hours)),
    ]


def lines(query: str) -> dict[str, str]:
    return {"{{owner}} ({{kind}})": by_owner(query)}


def now(family: str) -> str:
    return f"{family}{{{CHOSEN}}}"


ABOUT = f"Efficiency is busy time over held time. {MEASURED_ONLY} {ESTIMATE}"
PLACE = ["instance", "gpu", "gpu_instance", *NAMES]

DASHBOARD = dashboard(
    "owners",
    "24h",
    [
        choice("job", "Job", "gpumeter_build_info"),
        choice("namespace", "Namespace", 'gpu_workload_info{job=~"$job"}'),
        choice("user", "User", 'gpu_workload_info{job=~"$job"}'),
        text_box("price", "Price of a GPU-hour", "0"),
    ],
    [
        stat(total.heading, total.query, total.unit, ABOUT, empty="Give a price" if "$price" in total.query else "")
        for total in totals(in_all)
    ],
    [table("By namespace, user, service or container", ["owner", "kind"], totals(by_owner), ABOUT, "GPU-hours unused")],
    [
        graph("GPUs held", "short", lines(over("rate", HELD, STEP)), stacked=True),
        graph("GPUs held and unused", "short", lines(unused("rate", STEP)), MEASURED_ONLY, stacked=True),
        graph("Power", "watt", lines(over("rate", JOULES, STEP)), "On a shared GPU, an estimate.", stacked=True),
    ],
    heading("Now"),
    [
        table(
            "Idle workloads",
            PLACE,
            [Column("Idle for", f"{now('gpu_workload_idle_seconds')} > 0", "s")],
            MEASURED_ONLY,
            "Idle for",
        )
    ],
    [
        table(
            "On a GPU that no scheduler gave them",
            PLACE,
            [Column("Memory", f"{now('gpu_workload_memory_bytes')} and {now('gpu_workload_allocated')} == 0", "bytes")],
            sort_by="Memory",
        )
    ],
    heading("Controllers and accounts"),
    [
        table(
            "By Deployment, StatefulSet or Job",
            ["namespace", "owner_kind", "owner_name"],
            totals(by_detail("owner_kind, owner_name", "owner_name")),
            ABOUT,
            "GPU-hours unused",
        )
    ],
    [table("By Slurm account", ["account"], totals(by_detail("account", "account")), ABOUT, "GPU-hours unused")],
)

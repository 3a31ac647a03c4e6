"""What more than one dashboard asks of Prometheus. `where` is a list of label matchers."""

from __future__ import annotations

from tools.dashboards.grafana import Column, Json, table

HELD, BUSY, JOULES = (f"gpu_workload_{name}_total" for name in ("held_seconds", "busy_seconds", "energy_joules"))
NAMES = ("namespace", "pod", "container", "slurm_job", "unit", "user")
WORKLOAD = ", ".join(("kind", *NAMES))
NAMED = 'kind!~"idle|unattributed"'


def rate(family: str, *where: str) -> str:
    return f"rate({family}{{{', '.join(where)}}}[$__rate_interval])"


def with_workload(query: str) -> str:
    """Adds a label `workload` with all that names one."""
    labels = ", ".join(f'"{label}"' for label in ("kind", *NAMES))
    return f'label_join({query}, "workload", " ", {labels})'


def problems(where: str) -> Json:
    return table(
        "Problems now",
        ["instance", "gpu", "reason", "action"],
        [Column("", f"gpu_health_problem{{{where}}}")],
        about="What `gpumeter health` would print. It is empty while every GPU is good.",
    )


def xids(where: str) -> Json:
    last_seen = f"gpu_xid_last_timestamp_seconds{{{where}}}"
    meaning = f"on (job, instance, uuid, xid) group_left (meaning, blame, action) gpu_xid_info{{{where}}}"
    return table(
        "XIDs",
        ["instance", "gpu", "xid", "meaning", "blame", "action"],
        [Column("Last seen", f"1000 * {last_seen} * {meaning}", "dateTimeFromNow")],
        about="Each XID that a running agent has seen. One that an application is to blame for leaves the GPU good.",
        sort_by="Last seen",
    )

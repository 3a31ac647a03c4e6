"""The few parts of Grafana's JSON model that the dashboards use."""

from __future__ import annotations

from string import ascii_uppercase
from typing import Any, Mapping, NamedTuple, Sequence

Json = dict[str, Any]

SOURCE = {"type": "prometheus", "uid": "${datasource}"}
GRID_WIDTH = 24
HEADINGS = {"instance": "Node", "gpu": "GPU", "gpu_instance": "Slice", "xid": "XID", "name": "Model"}
NODE_LINK = {
    "title": "This node",
    "url": "/d/gpumeter-node?var-instance=${__value.raw:percentencode}&${datasource:queryparam}&${__url_time_range}",
}


class Column(NamedTuple):
    heading: str
    query: str
    unit: str = "short"
    style: Mapping[str, Any] = {}


def colours(*steps: tuple[float | None, str]) -> Json:
    return {"mode": "absolute", "steps": [{"value": value, "color": colour} for value, colour in steps]}


def words(*states: tuple[str, str]) -> Json:
    """A column's style: a word and a colour for each of 0, 1 and so on."""
    options = {str(value): {"text": text, "color": colour} for value, (text, colour) in enumerate(states)}
    return {"mappings": [{"type": "value", "options": options}], "custom.cellOptions": {"type": "color-text"}}


BAR = {
    "min": 0,
    "max": 1,
    "color": {"mode": "fixed", "fixedColor": "blue"},
    "custom.cellOptions": {"type": "gauge", "mode": "basic", "valueDisplayMode": "text"},
}


def panel(kind: str, title: str, about: str, height: int, targets: Sequence[Json], defaults: Json) -> Json:
    return {
        "type": kind,
        "title": title,
        "description": about,
        "datasource": SOURCE,
        "gridPos": {"h": height},
        "targets": [{"refId": name, **target} for name, target in zip(ascii_uppercase, targets)],
        "fieldConfig": {"defaults": defaults, "overrides": []},
    }


def stat(title: str, query: str, unit: str = "short", about: str = "", alarm: str = "", empty: str = "") -> Json:
    """One number, in the colour `alarm` from 1 up."""
    steps = colours((None, "text"), (1, alarm)) if alarm else colours((None, "text"))
    defaults = {"unit": unit, "thresholds": steps, "color": {"mode": "thresholds"}, "noValue": empty or "Unknown"}
    options = {"graphMode": "none", "colorMode": "value", "reduceOptions": {"calcs": ["lastNotNull"]}}
    return {**panel("stat", title, about, 4, [{"expr": query, "instant": True}], defaults), "options": options}


def graph(
    title: str, unit: str, lines: Mapping[str, str], about: str = "", stacked: bool = False, empty: str = ""
) -> Json:
    """`lines` has a query for each legend."""
    custom = {"fillOpacity": 40 if stacked else 0, "stacking": {"mode": "normal" if stacked else "none"}}
    defaults: Json = {"unit": unit, "custom": {**custom, "showPoints": "never"}, "noValue": empty or "Not reported"}
    if unit != "celsius":
        defaults["min"] = 0
    if unit == "percentunit":
        defaults["custom"]["axisSoftMax"] = 1
    targets = [{"expr": query, "legendFormat": legend} for legend, query in lines.items()]
    options = {"tooltip": {"mode": "multi", "sort": "desc"}, "legend": {"showLegend": True, "placement": "bottom"}}
    return {**panel("timeseries", title, about, 8, targets, defaults), "options": options}


def table(title: str, labels: Sequence[str], columns: Sequence[Column], about: str = "", sort_by: str = "") -> Json:
    """A row for each set of `labels`, largest `sort_by` first. A column with no heading only supplies labels."""
    targets = [{"expr": column.query, "instant": True, "format": "table"} for column in columns]
    made = panel("table", title, about, 9, targets, {"noValue": "-", "custom": {"filterable": True}})
    # Grafana names a value after its query only where there are several.
    values = [f"Value #{name}" for name in ascii_uppercase[: len(columns)]] if len(columns) > 1 else ["Value"]
    headings = {label: HEADINGS.get(label, label.replace("_", " ").capitalize()) for label in labels}
    headings |= {value: column.heading for value, column in zip(values, columns) if column.heading}
    order = {name: place for place, name in enumerate(headings)}
    made["transformations"] = [
        {"id": "merge", "options": {}},
        {"id": "filterFieldsByName", "options": {"include": {"names": list(headings)}}},
        {"id": "organize", "options": {"indexByName": order, "renameByName": headings}},
    ]
    styles: Json = {column.heading: {"unit": column.unit, **column.style} for column in columns if column.heading}
    if "instance" in labels:
        styles["Node"] = {"links": [NODE_LINK]}
    made["fieldConfig"]["overrides"] = [
        {
            "matcher": {"id": "byName", "options": heading},
            "properties": [{"id": key, "value": value} for key, value in style.items()],
        }
        for heading, style in styles.items()
    ]
    made["options"] = {"sortBy": [{"displayName": sort_by, "desc": True}] if sort_by else []}
    return made


def heading(title: str) -> list[Json]:
    return [{"type": "row", "title": title, "collapsed": False, "panels": [], "gridPos": {"h": 1}}]


def choice(label: str, title: str, series: str, several: bool = True) -> Json:
    """A variable named after a label. `All` also takes in the series that lack the label."""
    return {
        "type": "query",
        "name": label,
        "label": title,
        "datasource": SOURCE,
        "query": f"label_values({series}, {label})",
        "refresh": 2,
        "sort": 1,
        "multi": several,
        "includeAll": several,
        **({"allValue": ".*", "current": {"text": "All", "value": "$__all"}} if several else {}),
    }


def text_box(name: str, title: str, default: str) -> Json:
    current = {"text": default, "value": default}
    return {"type": "textbox", "name": name, "label": title, "query": default, "current": current}


def dashboard(name: str, since: str, variables: Sequence[Json], *lines: Sequence[Json]) -> Json:
    """The panels of a line share its width."""
    panels: list[Json] = []
    top = 0
    for line in lines:
        width, height = GRID_WIDTH // len(line), max(one["gridPos"]["h"] for one in line)
        for place, one in enumerate(line):
            position = {"x": place * width, "y": top, "w": width, "h": height}
            panels.append({"id": len(panels) + 1, **one, "gridPos": position})
        top += height
    source = {"type": "datasource", "name": "datasource", "label": "Data source", "query": "prometheus"}
    return {
        "uid": f"gpumeter-{name}",
        "title": f"gpumeter / {name.capitalize()}",
        "tags": ["gpumeter"],
        "schemaVersion": 38,
        "time": {"from": f"now-{since}", "to": "now"},
        "refresh": "1m",
        "graphTooltip": 1,
        "links": [{"type": "dashboards", "title": "gpumeter", "tags": ["gpumeter"], "keepTime": True}],
        "templating": {"list": [source, *variables]},
        "panels": panels,
    }

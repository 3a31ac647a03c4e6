"""Reads Prometheus's text format."""

from __future__ import annotations

import re
from typing import Iterator, NamedTuple

LINE = re.compile(r"([a-zA-Z_:][\w:]*)(?:\{(.*)\})? (\S+)")
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


class Series(NamedTuple):
    name: str
    labels: dict[str, str]
    value: float


def unescape(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: "\n" if escape[1] == "n" else escape[1], text)


class Metrics:
    """One scrape. A label that is asked for as "" matches the series that lack it, as in PromQL."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.families: dict[str, list[Series]] = {}
        for line in text.split("\n"):
            if not line or line.startswith("#"):
                continue
            match = LINE.fullmatch(line)
            if not match:
                raise ValueError(f"not a sample: {line!r}")
            labels = {name: unescape(value) for name, value in LABEL.findall(match[2] or "")}
            self.families.setdefault(match[1], []).append(Series(match[1], labels, float(match[3])))

    def __iter__(self) -> Iterator[Series]:
        return (series for family in self.families.values() for series in family)

    def __repr__(self) -> str:
        return f"<{sum(1 for _ in self)} series>"

    def select(self, family: str, /, **labels: object) -> list[Series]:
        return [
            series
            for series in self.families.get(family, [])
            if all(series.labels.get(name, "") == str(value) for name, value in labels.items())
        ]

    def get(self, family: str, /, **labels: object) -> float | None:
        """The value of the one series that matches, or None."""
        found = self.select(family, **labels)
        if len(found) > 1:
            raise ValueError(f"{len(found)} series match {family} {labels}")
        return found[0].value if found else None

    def sum(self, family: str, /, **labels: object) -> float:
        return sum(series.value for series in self.select(family, **labels))

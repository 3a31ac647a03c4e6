"""Includes point one way, as docs/architecture.md has it."""

import graphlib
import re

from tools.harness import ROOT

SOURCE = ROOT / "src"

# What each folder may include, besides itself and base.
BELOW = {
    "base": "",
    "model": "",
    "net": "",
    "nvml": "",
    "probe": "model nvml",
    "ledger": "model",
    "health": "model",
    "owners": "model net",
    "agent": "model nvml probe ledger health owners",
    "export": "model net health",
    "push": "model net export",
    "serve": "model net owners agent export push",
    "views": "model net nvml health owners agent export serve",
    "checks": "model agent export views",
    "compat": "model net owners agent export serve views",
    "report": "model net export views",
    "cli": "model probe agent export serve views checks compat report",
}

# Headers, and the only folders that may include them.
KEPT_TO = {
    r"nvml/library\.hpp": "nvml probe",
    r"boost/(asio|beast)\b.*|openssl/.*|nghttp2/.*|libdeflate\.h": "net",
    r"curses\.h": "views",
    r"CLI/.*": "cli",
}

PURE = {"model", "ledger", "health"}
INPUT_AND_OUTPUT = r"base/(child|files|log|output)\.hpp|fstream|iostream|filesystem|cstdio|unistd\.h|sys/.*"

INCLUDES = [
    (path.relative_to(SOURCE), header)
    for path in sorted(SOURCE.rglob("*.[ch]pp"))
    for header in re.findall(r'^#include ["<](.+?)[">]', path.read_text(), re.MULTILINE)
]


def includes_where(is_wrong):
    return [f"{path} includes {header}" for path, header in INCLUDES if is_wrong(path.parts[0], header)]


def test_every_folder_has_a_place_in_an_order_without_cycles():
    order = graphlib.TopologicalSorter({folder: below.split() for folder, below in BELOW.items()}).static_order()
    assert set(order) == {path.parts[0] for path, _ in INCLUDES}


def test_a_folder_includes_only_those_below_it():
    def points_up(folder, header):
        other = header.partition("/")[0]
        is_ours = other == ".." or (SOURCE / header).exists()
        return is_ours and other not in (folder, "base", *BELOW[folder].split())

    assert includes_where(points_up) == []


def test_the_driver_and_the_large_libraries_stay_in_their_folders():
    def strays(folder, header):
        return any(re.fullmatch(name, header) and folder not in homes.split() for name, homes in KEPT_TO.items())

    assert includes_where(strays) == []


def test_the_model_the_ledger_and_the_verdicts_do_no_io():
    assert includes_where(lambda folder, header: folder in PURE and re.fullmatch(INPUT_AND_OUTPUT, header)) == []

"""Scenarios as people write them."""

import pytest

from support import gpumeter, up

CLEAN = "version: 1\nextends: geforce\ngpus:\n  - card: l40s\n    count: 2\n    load: 25\n"
BOMB = (
    "version: 1\ngpus:\n  - answers:\n      ClockInfo 0: &a ["
    + "1, " * 200
    + "]\n"
    + "".join(
        f"      ClockInfo {n}: &{new} [" + f"*{old}, " * 200 + "]\n"
        for n, (old, new) in enumerate(["ab", "bc", "cd"], 1)
    )
)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("geforce", "GeForce").replace("l40s", "L40S").encode(),
        ("# My node\n---\n" + CLEAN.replace("\n", "  \n\n")).encode(),
        b'{"version": 1, "extends": "geforce", "gpus": [{"card": "l40s", "count": 2, "load": 25}]}',
    ],
    ids=["clean", "bom-crlf", "utf-16", "capitals", "title-and-blanks", "json"],
)
def test_the_same_scenario_however_it_was_saved(node, content):
    node.file.write_bytes(content)
    metrics = node.start().until(lambda m: up(m) == [0, 1])
    assert [series.value for series in metrics.select("gpu_utilization_ratio")] == [0.25, 0.25]


@pytest.mark.sanitized
@pytest.mark.parametrize(
    "content, words",
    [
        ("", "expected a map"),
        ("gpus: []", "version: 1"),
        (CLEAN.replace("  - ", "\t- "), ":4: not valid YAML"),
        ("version: 2", "version 1"),
        (CLEAN.replace("count", "cuont"), ":5: unknown key `cuont`"),
        (CLEAN.replace("l40s", "l41s"), ":4: `l41s` is not one of"),
        (CLEAN.replace("25", "high"), ":6: this value has the wrong type"),
        (CLEAN.replace("2\n", "65\n"), "64 GPUs at most"),
        (CLEAN + "    answers: {Temprature: 1}", ":7: `Temprature` is not a call"),
        (CLEAN + "faults: [{error: LOST}]", "GPU_IS_LOST"),
        (CLEAN + "host: {files: {../out: x}}", "leaves the simulated host"),
        ("version: 1\ngpus: " + "[" * 5000, "nested too deeply"),
        (BOMB, "more than 2000000 values"),
        ("#" * (17 << 20), "over the limit"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_bad_scenario_is_refused_with_its_line_and_cause(node, content, words):
    node.file.write_text(content)
    result = gpumeter("record", node.folder / "out.yaml", f"--demo={node.file}")
    assert result.returncode == 1 and words in result.stderr and len(result.stderr.splitlines()) == 1


def test_a_broken_edit_leaves_the_last_good_scenario_running(node):
    agent = node.load("geforce").serve()
    node.file.write_text("gpus: [")
    calls = agent.metrics().get("gpumeter_driver_calls_total")
    assert up(agent.until(lambda metrics: metrics.get("gpumeter_driver_calls_total") > calls + 60)) == [0]

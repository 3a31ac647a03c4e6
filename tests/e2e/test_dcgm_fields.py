"""Every field and alias, each with a raw value of its own from dcgm_fields.tsv."""

import csv
import json
import re
from pathlib import Path

import pytest
from pytest import approx

from stand_in import await_table, dcgm, table
from tools.harness import BINARY, wait_for

LINES = (Path(__file__).parent / "dcgm_fields.tsv").read_text().splitlines()
FIELDS = list(csv.DictReader([line for line in LINES if line[0] != "#"], delimiter="\t", quoting=csv.QUOTE_NONE))


def answers(of_driver):
    return {
        call: json.loads(field["answer"])
        for field in FIELDS
        for call in field["calls"].split(", ")
        if call != "-" and call.startswith("System") == of_driver
    }


def answering_all(node, **more):
    node.load()
    node.scenario["driver"]["answers"].update(answers(True))
    own = {**answers(False), "field 91": 18, "GpmQueryDeviceSupport": 1}
    node.edit(gpus=[{"answers": own, **more}], host={})
    return node


def spelt(spelling):
    names = [(field["names"].split(), field) for field in FIELDS if field["value"] != "-"]
    return {words[spelling]: field for words, field in names if spelling < len(words)}


def rows(fields):
    return [f"{name}, {'label' if field['kind'] == 'text' else 'gauge'}" for name, field in fields.items()]


@pytest.mark.sanitized
@pytest.mark.parametrize("spelling", [0, 1, 2])
def test_each_field_has_its_own_raw_value_in_dcgms_unit(node, spelling):
    fields = spelt(spelling)
    agent = dcgm(answering_all(node), *rows(fields))
    expected = {
        name: approx(float(field["value"][1:]), rel=0.02, abs=1)
        if field["value"].startswith("~")
        else field["value"].replace("BINARY", str(BINARY))
        for name, field in fields.items()
    }

    def served():
        metrics = agent.metrics()
        values = dict(re.findall(r"^(\w+)\{.*\} (\S+)$", metrics.text, re.MULTILINE))
        values = {name: text if isinstance(expected[name], str) else float(text) for name, text in values.items()}
        labels = next(iter(metrics)).labels if values else {}
        return {**values, **{name: labels[name] for name in labels.keys() & fields.keys()}}

    try:
        wait_for(lambda: served() == expected)
    except TimeoutError:
        assert served() == expected
    ids = [int(fields[name]["id"]) for name in agent.metrics().families if fields[name]["id"] != "-"]
    assert ids == sorted(ids) and "not served" not in agent.log


def test_a_slice_shows_its_own_value_its_parents_or_none(node):
    fields = {name: field for name, field in spelt(0).items() if field["kind"] == "number"}
    # Under MIG the driver no longer gives these, and the mode itself differs.
    fields = {name: field for name, field in fields.items() if not re.search("REMAPPED_ROWS|ROW_REMAP|MIG_", name)}
    own = {"Memory": [1 << 33, 0, 1 << 31], "BAR1MemoryInfo": [1 << 30, 3 << 28, 1 << 28], "gpm 1-13": 99.5}
    agent = dcgm(answering_all(node, slices=[{"card": "h100-2g.20gb", "instance": 5, "answers": own}]), *rows(fields))
    shown = {name for name, field in fields.items() if field["on a slice"] != "none"}
    metrics = agent.until(lambda m: m.families.keys() == shown)
    for name in shown:
        field, value = fields[name], metrics.get(name, GPU_I_ID=5, GPU_I_PROFILE="2g.20gb", UUID="GPU-abc")
        if not field["value"].startswith("~"):
            assert (value == float(field["value"])) == (field["on a slice"] == "parent"), name
    names = ["DEV_FB_TOTAL", "DEV_FB_USED", "DEV_FB_USED_PERCENT", "DEV_BAR1_FREE", "PROF_PIPE_INT_ACTIVE"]
    assert [metrics.get(f"DCGM_FI_{name}") for name in names] == [8192, 2048, 0.25, 768, 0.995]


def test_only_what_the_fields_need_is_asked_of_the_driver(node):
    agent = dcgm(node.load(gpus=[{"card": "h100"}]), "DCGM_FI_DEV_GPU_TEMP", "DCGM_FI_DEV_SM_CLOCK")
    agent.until(lambda metrics: metrics.select("DCGM_FI_DEV_GPU_TEMP"))
    before = node.costs()
    wait_for(lambda: node.calls("TemperatureV") >= before["TemperatureV"].calls + 4)
    after = node.costs()
    grown = {
        name: after[name].calls - cost.calls for name, cost in before.items() if after[name].calls > cost.calls + 1
    }
    assert grown.keys() - {"EventSetWait_v2"} == {"TemperatureV", "ClockInfo", "MigMode"}
    assert grown["ClockInfo"] == approx(grown["TemperatureV"], abs=1)


def test_the_default_fields_cost_the_driver_no_more_than_dcgm_exporter(node):
    node.load(gpus=[{"card": "h100"}])
    agent = dcgm(node, flags=["-f", "builtin:default"])
    agent.until(lambda metrics: metrics.select("DCGM_FI_PROF_DRAM_ACTIVE"))
    before = node.costs()
    wait_for(lambda: node.calls("TotalEnergyConsumption") >= before["TotalEnergyConsumption"].calls + 10)
    after = node.costs()
    rounds = after["TotalEnergyConsumption"].calls - before["TotalEnergyConsumption"].calls
    # Each call's count is taken to the nearest whole number per round, since a round may be under way.
    per_round = {name: round((after[name].calls - cost.calls) / rounds) for name, cost in before.items()}
    seconds = sum(
        count * after[name].seconds / after[name].calls
        for name, count in per_round.items()
        if count and name != "field"
    )
    fields = (after["field"].seconds - before["field"].seconds) / (
        after["FieldValues"].calls - before["FieldValues"].calls
    )
    assert sum(per_round.values()) - per_round["field"] <= 23 and round(seconds + fields, 4) <= 0.0038


def test_a_long_interval_is_not_split_into_rounds(node):
    agent = dcgm(node.load(gpus=[{"card": "h100"}]), "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", flags=["-c", "11000"])
    first = agent.until(lambda metrics: list(metrics)).text
    agent.until(lambda metrics: metrics.text != first)
    assert node.calls("TotalEnergyConsumption") == 2


def test_energy_is_the_drivers_count_even_beside_the_native_total(node):
    card = {"card": "h100", "answers": {"TotalEnergyConsumption": 5_000_000}}
    agent = node.load(gpus=[card]).serve("--metrics=native,dcgm")
    card["answers"]["TotalEnergyConsumption"] = 7000
    node.edit(gpus=[card])
    metrics = await_table(agent, {"0": 7000}, "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", "gpu")
    assert metrics.get("gpu_energy_joules_total") >= 5000


def test_what_a_card_cannot_give_is_named_once_with_the_reason(node):
    fields = [
        "PROF_SM_ACTIVE",
        "DEV_GPU_TEMP",
        "DEV_MEMORY_TEMP",
        "DEV_NVSWITCH_TEMPERATURE_CURRENT",
        "DEV_CPU_UTIL_TOTAL",
    ]
    agent = dcgm(node.load("p100"), *(f"DCGM_FI_{name}" for name in fields))
    wait_for(lambda: node.calls("Temperature") > 16 if node.costs() else None)
    metrics = agent.until(lambda m: len(list(m)) == 2)
    assert table(metrics, "DCGM_FI_DEV_GPU_TEMP", "gpu").keys() == {"0", "1"}
    said = {name: [line for line in agent.log.splitlines() if name in line] for name in fields}
    assert [len(lines) for lines in said.values()] == [1, 0, 1, 1, 1]
    assert "Tesla P100" in said["PROF_SM_ACTIVE"][0] and "Hopper" in said["PROF_SM_ACTIVE"][0]
    assert "only DCGM" in said["DEV_CPU_UTIL_TOTAL"][0] and "does not give" in said["DEV_MEMORY_TEMP"][0]

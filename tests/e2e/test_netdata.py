import itertools
import os
import re
import subprocess

import pytest
from pytest import approx

from hosts import as_user, container_id, docker_record, gpu, host, in_docker, on_gpu, steady_gpu
from netdata import Netdata, Plugin
from stand_in import environment_for, refusal
from support import GIB, await_golden, built_in
from tools.harness import BINARY, replace_file, wait_for

LOCATIONS = "L1_CACHE", "L2_CACHE", "DEVICE_MEMORY", "REGISTER_FILE", "TEXTURE_MEMORY"


def under_netdata(node, conf=""):
    netdata = Netdata(node.folder, environment_for(node))
    (netdata.plugins / "nv.plugin").symlink_to(BINARY)
    replace_file(netdata.config / "python.d/nv.conf", conf)
    return netdata


def holds(expected):
    """Netdata stores seven digits."""
    return lambda values: all(
        values.get(chart) == approx(dimensions, rel=1e-5) for chart, dimensions in expected.items()
    )


def test_netdata_stores_the_scenarios_values_with_units_and_all_twenty_ecc_counts(node):
    counts, ecc = {"EccMode": [1, 1], "field 1-2": 1}, {}
    kinds = itertools.product(
        enumerate(["CORRECTED", "UNCORRECTED"]), enumerate(["VOLATILE", "AGGREGATE"]), enumerate(LOCATIONS)
    )
    for count, ((severity, which), (scope, since), (location, where)) in enumerate(kinds, 1):
        counts[f"MemoryErrorCounter {severity} {scope} {location}"] = count
        ecc[f"device_ecc_errors_{where}_{since}_{which}_0"] = count
    units = built_in("p100")["units"] * 2
    node.load(gpus=[steady_gpu(0, **counts)], units=units)
    of_units = {
        "nv.unit_fan": {"unit_fan_speed_": 3600, "unit_fan1_speed_": 3720, "unit_fan2_speed_": 0},
        "nv.unit_psu": {"unit_psu_current_": 51, "unit_psu_voltage_": 12, "unit_psu_power_": 612},
        "nv.unit_state": {
            "unit_psu_failed_": 0,
            "unit_fan0_failed_": 0,
            "unit_fan1_failed_": 0,
            "unit_fan2_failed_": 1,
        },
        "nv.temperature": {"unit_temp_intake_": 24, "unit_temp_exhaust_": 41, "unit_temp_board_": 35},
    }
    expected = {
        "nv.load": {"device_load_gpu_0": 29, "device_load_mem_0": 57, "device_load_enc_0": 11, "device_load_dec_0": 13},
        "nv.memory": {"device_mem_free_0": 12 * 1024, "device_mem_used_0": 4 * 1024},
        "nv.frequency": {"device_core_clock_0": 1410, "device_mem_clock_0": 2 * 5001, "device_sm_clock_0": 1395},
        "nv.fan": {"device_fanspeed_0": 58},
        "nv.power": {"device_power_0": 123.987, "device_power_limit_0": 320},
        "nv.ecc_errors": ecc,
        **{
            chart: {f"{id}{unit}": value for id, value in ids.items() for unit in (0, 1)}
            for chart, ids in of_units.items()
        },
    }
    expected["nv.temperature"]["device_temp_0"] = 61
    with under_netdata(node, "priority: 20000\nnvMemFactor: 2\n") as netdata:
        netdata.until(holds(expected))
        charts = netdata.ask("charts")["charts"]
        wait_for(lambda: netdata.stored("nv.fan") == {"GPU:0": 58})
    fields = "priority", "units", "family", "context", "chart_type"
    assert {
        id: [chart[name] for name in fields] for id, chart in charts.items() if 20000 <= chart["priority"] < 20008
    } == {
        "nv.load": [20000, "%", "Load", "nv.load", "line"],
        "nv.memory": [20001, "MB", "Memory", "nv.memory", "stacked"],
        "nv.frequency": [20002, "MHz", "Frequency", "nv.frequency", "line"],
        "nv.temperature": [20003, "C", "Temperature", "nv.temperature", "line"],
        "nv.fan": [20004, "%", "Fans", "nv.fan", "line"],
        "nv.ecc_errors": [20005, "counts", "ECC", "nv.ecc", "line"],
        "nv.unit_fan": [20006, "rpm", "Unit Fans", "nv.unit", "line"],
        "nv.unit_psu": [20007, "mixed", "Unit PSU", "nv.unit", "line"],
    }
    assert charts["nv.load"]["title"].startswith("Load for Tesla T9 [0]")
    assert charts["nv.ecc_errors"]["dimensions"]["device_ecc_errors_L1_CACHE_VOLATILE_CORRECTED_0"] == {
        "name": "L1 Cache Volatile Corrected [0]"
    }


def test_netdata_follows_gpus_and_workloads_whatever_their_names(node):
    hostile = "<img src=x>' \"\\\nDISABLE\nCHART evil.x"
    files = {f"/var/lib/docker/containers/{container_id('c')}/config.v2.json": docker_record(hostile)}
    first = steady_gpu(0, on_gpu(1, 30), Name=hostile)
    node.load(gpus=[first], host=host(as_user(1, 1000), in_docker(2, "c"), files=files))
    with under_netdata(node) as netdata:
        values = netdata.until(lambda values: list(values.get("nv.workload_memory", {}).values()) == [1024])
        assert "nv.ecc_errors" not in values and "nv.unit_fan" not in values
        node.edit(gpus=[first, gpu(1, on_gpu(2, 80, memory=2 * GIB))])
        netdata.until(holds({"nv.up": {"device_up_0": 1, "device_up_1": 1}}))
        netdata.until(lambda values: sorted(filter(None, values["nv.workload_memory"].values())) == [1024, 2048])
        netdata.until(lambda values: approx(80, abs=1) in values.get("nv.workload_load", {}).values())
        node.edit(faults=[{"gpu": 1, "vanish": True}])
        netdata.until(holds({"nv.up": {"device_up_0": 1, "device_up_1": 0}}))
        wait_for(lambda: netdata.stored("nv.temperature") == {"GPU:0": 61, "GPU:1": None})
        charts = netdata.ask("charts")["charts"]
    names = sorted(one["name"] for one in charts["nv.workload_memory"]["dimensions"].values())
    assert names[0] == "[0] user ann" and names[1].startswith("[1] container _img src=x_")
    assert not any(id.startswith("evil") for id in charts) and "<" not in charts["nv.load"]["title"]


SHIPPED = (
    "# nv\n\nupdate_every : 2\nretries      : 10\npriority     : 20000\n\nlegacy       : False\nnvMemFactor  : 3\n"
)


@pytest.mark.sanitized
@pytest.mark.parametrize(
    "conf",
    [
        SHIPPED,
        "\ufeff" + SHIPPED.replace("\n", "  \r\n"),
        "---\nUPDATE_EVERY:\t2\nPriority: '20000'\nnvmemfactor: 3.0 # DDR\nlegacy: no\n",
        SHIPPED.replace(": 3", ": 1") + "nvMemFactor: 3",
        "local:\n  name: gpus\n  nvMemFactor: 3\n  update_every: 2\nupdate_every: 9\npriority: 20000\nlegacy:\n",
    ],
)
def test_nv_conf_as_people_save_it(node, conf):
    with Plugin(node.load(gpus=[steady_gpu(0)]), "1", conf=conf) as plugin:
        assert plugin.until(bool)["device_mem_clock_0"] == 3 * 5001
        assert plugin.chart("nv.frequency")[8:10] == ["20002", "2"]
    assert "ignored" not in plugin.log.read_text()


@pytest.mark.parametrize("conf", [None, "", "# nothing\n", "update_every: 1\nnvMemFaktor: 2\n"])
def test_without_settings_netdatas_period_and_the_usual_priority_hold(node, conf):
    with Plugin(node.load(gpus=[steady_gpu(0)]), "3", conf=conf) as plugin:
        assert plugin.until(bool)["device_mem_clock_0"] == 5001
        assert plugin.chart("nv.load")[8:10] == ["60000", "3"]
    assert ("nv.conf:2: nvMemFaktor: ignored" in plugin.log.read_text()) == ("Faktor" in (conf or ""))


@pytest.mark.parametrize(
    "conf, cause",
    [
        ("priority: 1\nnvMemFactor: 1,5\n", "nv.conf:2: nvMemFactor: must be a whole number"),
        ("legacy: maybe\n", "nv.conf:1: legacy: must be true or false"),
        ("legacy=True\n", "must hold `key: value` pairs"),
        ("[" * 5000, "nested too deeply"),
        ("#" * 70000, "nv.conf"),
    ],
    ids=range(5),
)
def test_a_bad_nv_conf_is_named_with_its_line(node, conf, cause):
    replace_file(node.folder / "python.d/nv.conf", conf)
    assert cause in refusal(node.load(), "nv.plugin", 1, environment={"NETDATA_USER_CONFIG_DIR": str(node.folder)})


def test_it_waits_for_a_driver_and_ends_when_nobody_reads(node):
    node.load(gpus=[steady_gpu(0)], faults=[{"error": "DRIVER_NOT_LOADED"}])
    environment = {**os.environ, **environment_for(node), "NETDATA_USER_CONFIG_DIR": str(node.folder)}
    with subprocess.Popen(
        [BINARY, "as", "nv.plugin", "1"], env=environment, stdout=subprocess.PIPE, text=True
    ) as plugin:
        try:
            assert plugin.stdout.readline() == "\n"
            node.edit(faults=[])
            assert "SET device_temp_0 = 61\n" in itertools.islice(plugin.stdout, 200)
            plugin.stdout.close()
            assert plugin.wait(30) == 0
        finally:
            plugin.kill()


def test_a_long_period_is_no_long_silence(node):
    """Newer Netdatas end a plugin that says nothing for two minutes."""
    with Plugin(node.load(gpus=[steady_gpu(0)]), "3600") as plugin:
        wait_for(lambda: plugin.file.read_text().endswith("END\n\n\n"), "a second empty line", 60)
    assert plugin.file.read_text().count("BEGIN nv.load") == 1


@pytest.mark.parametrize("name", ["h100-mig", "geforce", "p100"])
def test_golden_output(node, name):
    def declarations_and_a_period():
        period = re.sub(r"^(BEGIN \S+) \d+", r"\1 *", "".join(plugin.periods[-1:]), flags=re.M)
        said = plugin.file.read_text()
        charts = {id: line for line, id in re.findall(r"^(CHART (\S+) .*\n)", said, re.M)}
        dimensions = {line for line, id in re.findall(r"^(DIMENSION (\S+) .*\n)", said, re.M) if f"SET {id} " in period}
        return "".join(sorted([*charts.values(), *dimensions])) + period + "\n"

    with Plugin(node.load(name, driver={"frozen_at": 1000}), "1") as plugin:
        await_golden(f"nv.plugin/{name}.txt", declarations_and_a_period)

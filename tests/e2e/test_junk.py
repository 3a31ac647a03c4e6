import pytest

from support import assert_valid


@pytest.mark.sanitized
def test_junk_values_are_dropped_and_counted(node):
    junk = {
        "UtilizationRates": [0xFFFFFFFF, 1000],
        "TemperatureV": [0, 9000],
        "field 82": {"type": 0, "value": float("nan")},
        "field 186": 0xFFFFFFFF,
        "TotalEnergyConsumption": 2**64 - 1,
        "ClockInfo 1": 0xFFFFFFFF,
        "gpm 2": 1.4e16,
        "Memory": [80 << 30, 0, 2**64 - 1],
        "field 138 0": 2**64 - 1,
        "field 94": 9223372036854775794,
        "PerformanceState": 32,
        "Samples 1": 4000,
        "field 144": 77,
        "field 143": {"type": 99, "value": 1},
    }
    metrics = node.load(gpus=[{"card": "h100", "answers": junk}]).serve().metrics()
    for family, labels in [
        ("gpu_utilization_ratio", {}),
        ("gpu_memory_bandwidth_ratio", {}),
        ("gpu_temperature_celsius", {}),
        ("gpu_memory_temperature_celsius", {}),
        ("gpu_power_watts", {}),
        ("gpu_energy_joules_total", {}),
        ("gpu_clock_hertz", {"clock": "sm"}),
        ("gpu_sm_activity_ratio", {}),
        ("gpu_memory_used_bytes", {}),
        ("gpu_nvlink_bytes_total", {"link": 0, "direction": "transmit"}),
        ("gpu_pcie_replays_total", {}),
        ("gpu_performance_state", {}),
        ("gpu_row_remap_pending", {}),
        ("gpu_busy_seconds_total", {}),
        ("gpu_remapped_rows", {"cause": "uncorrected"}),
    ]:
        assert metrics.get(family, **labels) is None, family
    assert metrics.get("gpu_clock_hertz", clock="memory") == 2619e6
    assert metrics.get("gpumeter_invalid_readings_total") >= 13


def test_a_field_is_decoded_by_the_type_that_it_comes_with(node):
    agent = node.load(gpus=[{"card": "h100", "answers": {"field 82": {"type": 0, "value": 55.0}}}]).serve()
    assert agent.metrics().get("gpu_memory_temperature_celsius") == 55


@pytest.mark.sanitized
def test_junk_text_stays_text(node):
    name = b'\xf8"} 1\nevil_metric{a="\\\x1b[2J'
    agent = node.load(
        gpus=[{"card": "h100", "count": 2, "answers": {"Name": name}}],
        faults=[{"call": "UUID", "answer": b"\xff\n\x1b"}],
        driver={"answers": {"SystemGetDriverVersion": b"5\x1b[31m\n\xc3"}},
    ).serve()
    metrics = agent.metrics()
    assert_valid(metrics.text)
    assert [series.labels["name"] for series in metrics.select("gpu_info")] == [name.decode(errors="replace")] * 2
    assert agent.snapshot()["gpus"][0]["name"] == name.decode(errors="replace")
    assert "\x1b" not in agent.log and all(line.startswith("20") for line in agent.log.splitlines())

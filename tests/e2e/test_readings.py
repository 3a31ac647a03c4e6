"""Each expected value is the scenario's raw one, converted by the unit that NVML documents."""

import time

import pytest
from pytest import approx

from rounds import after_rounds, over, rates
from support import GIB, MIB
from tools.harness import SIMULATOR

# question, the driver's answer, family, labels, value
H100 = [
    ("UtilizationRates", [37, 21], "gpu_utilization_ratio", {}, 0.37),
    ("UtilizationRates", [37, 21], "gpu_memory_bandwidth_ratio", {}, 0.21),
    ("EncoderUtilization", [11, 1], "gpu_encoder_utilization_ratio", {}, 0.11),
    ("EncoderStats", [3, 60, 2500], "gpu_encoder_sessions", {}, 3),
    ("DecoderUtilization", [12, 1], "gpu_decoder_utilization_ratio", {}, 0.12),
    ("JpgUtilization", [13, 1], "gpu_jpeg_utilization_ratio", {}, 0.13),
    ("OfaUtilization", [14, 1], "gpu_ofa_utilization_ratio", {}, 0.14),
    ("Memory", [80 * GIB, GIB, 9 * GIB], "gpu_memory_total_bytes", {}, 80 * GIB),
    ("Memory", [80 * GIB, GIB, 9 * GIB], "gpu_memory_reserved_bytes", {}, GIB),
    ("Memory", [80 * GIB, GIB, 9 * GIB], "gpu_memory_used_bytes", {}, 9 * GIB),
    ("Memory", [80 * GIB, GIB, 9 * GIB], "gpu_memory_free_bytes", {}, 70 * GIB),
    ("BAR1MemoryInfo", [900, 600, 300], "gpu_bar1_total_bytes", {}, 900),
    ("BAR1MemoryInfo", [900, 600, 300], "gpu_bar1_used_bytes", {}, 300),
    ("TemperatureV", [0, 61], "gpu_temperature_celsius", {}, 61),
    ("field 82", 71, "gpu_memory_temperature_celsius", {}, 71),
    ("MarginTemperature", -3, "gpu_temperature_margin_celsius", {}, -3),
    ("field 193", -9, "gpu_temperature_margin_threshold_celsius", {"threshold": "shutdown"}, -9),
    ("field 195", 1, "gpu_temperature_margin_threshold_celsius", {"threshold": "memory_max"}, 1),
    ("TemperatureThreshold 1", 89, "gpu_temperature_threshold_celsius", {"threshold": "slowdown"}, 89),
    ("field 186", 312345, "gpu_power_watts", {}, 312.345),
    ("field 186 1", 801000, "gpu_module_power_watts", {}, 801),
    ("EnforcedPowerLimit", 650000, "gpu_power_limit_watts", {}, 650),
    ("PowerManagementDefaultLimit", 690000, "gpu_power_limit_default_watts", {}, 690),
    ("PowerManagementLimitConstraints", [210000, 710000], "gpu_power_limit_min_watts", {}, 210),
    ("PowerManagementLimitConstraints", [210000, 710000], "gpu_power_limit_max_watts", {}, 710),
    ("TotalEnergyConsumption", 123456789, "gpu_energy_joules_total", {}, 123456.789),
    ("ClockInfo 0", 1100, "gpu_clock_hertz", {"clock": "graphics"}, 1.1e9),
    ("ClockInfo 1", 1200, "gpu_clock_hertz", {"clock": "sm"}, 1.2e9),
    ("ClockInfo 2", 1300, "gpu_clock_hertz", {"clock": "memory"}, 1.3e9),
    ("ClockInfo 3", 1400, "gpu_clock_hertz", {"clock": "video"}, 1.4e9),
    ("MaxClockInfo 1", 2100, "gpu_clock_max_hertz", {"clock": "sm"}, 2.1e9),
    ("PerformanceState", 2, "gpu_performance_state", {}, 2),
    ("CurrentClocksEventReasons", 0x45, "gpu_throttled", {"reason": "sw_power_cap"}, 1),
    ("CurrentClocksEventReasons", 0x45, "gpu_throttled", {"reason": "hw_thermal"}, 1),
    ("CurrentClocksEventReasons", 0x45, "gpu_throttled", {"reason": "sw_thermal"}, 0),
    ("CurrentClocksEventReasons", 0x45, "gpu_throttled", {"reason": "idle"}, None),
    ("field 74", 1_500_000_000, "gpu_throttled_seconds_total", {"reason": "sw_power_cap"}, 1.5),
    ("field 76", 2_500_000_000, "gpu_throttled_seconds_total", {"reason": "sync_boost"}, 2.5),
    ("field 271", 3_500_000_000, "gpu_throttled_seconds_total", {"reason": "hw_power_brake"}, 3.5),
    ("CurrPcieLinkGeneration", 3, "gpu_pcie_link_generation", {}, 3),
    ("CurrPcieLinkWidth", 8, "gpu_pcie_link_lanes", {}, 8),
    ("field 94", 9, "gpu_pcie_replays_total", {}, 9),
    ("field 95", 2, "gpu_pcie_replay_rollovers_total", {}, 2),
    ("field 173", 5, "gpu_pcie_errors_total", {"severity": "correctable"}, 5),
    ("field 179", 6, "gpu_pcie_errors_total", {"severity": "non_fatal"}, 6),
    ("field 180", 7, "gpu_pcie_errors_total", {"severity": "fatal"}, 7),
    ("gpm 20", 3, "gpu_pcie_throughput_bytes_per_second", {"direction": "transmit"}, 3 * MIB),
    ("gpm 21", 4, "gpu_pcie_throughput_bytes_per_second", {"direction": "receive"}, 4 * MIB),
    ("gpm 2", 81, "gpu_sm_activity_ratio", {}, 0.81),
    ("gpm 3", 42, "gpu_sm_occupancy_ratio", {}, 0.42),
    ("gpm 5", 63, "gpu_tensor_activity_ratio", {}, 0.63),
    ("gpm 10", 54, "gpu_dram_activity_ratio", {}, 0.54),
    ("gpm 11", 1.5, "gpu_fp_activity_ratio", {"precision": "fp64"}, 0.015),
    ("gpm 13", 7, "gpu_fp_activity_ratio", {"precision": "fp16"}, 0.07),
    ("field 138 17", 5000, "gpu_nvlink_bytes_total", {"link": 17, "direction": "transmit"}, 5000 * 1024),
    ("field 139 4", 7000, "gpu_nvlink_bytes_total", {"link": 4, "direction": "receive"}, 7000 * 1024),
    ("GpuFabricInfoV", ["", 0, 0, 3, 0, 2], "gpu_fabric_state", {}, 3),
    ("GpuFabricInfoV", ["", 0, 0, 3, 0, 2], "gpu_fabric_healthy", {}, 0),
    (
        "MemoryErrorCounter 0 1 2",
        31,
        "gpu_ecc_errors_total",
        {"severity": "corrected", "scope": "aggregate", "location": "dram"},
        31,
    ),
    (
        "MemoryErrorCounter 1 0 7",
        32,
        "gpu_ecc_errors_total",
        {"severity": "uncorrected", "scope": "volatile", "location": "sram"},
        32,
    ),
    ("SramEccErrorStatus", [[], 1], "gpu_ecc_sram_threshold_exceeded", {}, 1),
    ("field 29", 3, "gpu_retired_pages", {"cause": "corrected"}, 3),
    ("field 30", 4, "gpu_retired_pages", {"cause": "uncorrected"}, 4),
    ("field 31", 1, "gpu_retired_pages_pending", {}, 1),
    ("field 142", 5, "gpu_remapped_rows", {"cause": "corrected"}, 5),
    ("field 143", 6, "gpu_remapped_rows", {"cause": "uncorrected"}, 6),
    ("field 144", 1, "gpu_row_remap_pending", {}, 1),
    ("field 145", 0, "gpu_row_remap_failed", {}, 0),
    ("field 230", 4, "gpu_recovery_action", {}, 4),
]


def one_gpu(node, card, answers, *flags, **changes):
    return node.load(gpus=[{"card": card, "answers": answers}], **changes).serve(*flags)


def test_every_reading_has_its_unit(node):
    metrics = one_gpu(node, "h100", {question: answer for question, answer, *_ in H100}).metrics()
    assert [(family, labels, metrics.get(family, **labels)) for _, _, family, labels, _ in H100] == [
        (family, labels, value) for _, _, family, labels, value in H100
    ]


def test_identity(node):
    agent = node.load().serve()
    labels = agent.metrics().select("gpu_info", gpu=6)[0].labels
    assert labels["minor"] == "0"
    assert (labels["name"], labels["driver_version"], labels["cuda_version"]) == (
        "NVIDIA H100 80GB HBM3",
        "590.48.01",
        "13.1",
    )
    assert (labels["architecture"], labels["compute_capability"]) == ("hopper", "9.0")


def test_an_h100_stays_within_150_series(node):
    metrics = node.load().serve().metrics()
    assert 120 < sum(series.labels.get("gpu") == "0" for series in metrics) <= 150
    assert sum(not series.name.startswith("gpu_workload") for series in metrics) <= 8 * 150


@pytest.mark.parametrize("interval", [0.3, 2, 30])
def test_a_load_of_one_second_on_and_one_off_is_busy_half_the_time(node, interval):
    """At 2 s each sample sees the same phase. At 30 s the driver's buffer would overflow without a drain between."""
    agent = node.load(gpus=[{"card": "h100", "load": {"steps": [100, 0], "every": 1}}]).start(interval=interval)
    agent.until(lambda metrics: metrics.get("gpu_up") == 1)
    first, last, span = over(agent, 19 if interval == 30 else 11.5)
    assert (last.get("gpu_busy_seconds_total") - first.get("gpu_busy_seconds_total")) / span == approx(0.5, abs=0.06)


def test_busy_time_without_a_sample_buffer_follows_utilisation(node):
    agent = node.load("vgpu", gpus=[{"card": "vgpu", "load": 40}]).serve()
    assert rates(agent, 3)("gpu_busy_seconds_total") == approx(0.4, abs=0.03)


def test_energy_is_added_up_from_power_where_there_is_no_counter(node):
    agent = node.load("p100", gpus=[{"card": "p100", "load": 100}]).serve()
    assert rates(agent, 3)("gpu_energy_joules_total") == approx(280, rel=0.05)


def test_what_a_card_lacks_is_absent(node):
    metrics = node.load("vgpu").serve().metrics()
    for family in (
        "gpu_temperature_celsius",
        "gpu_power_watts",
        "gpu_energy_joules_total",
        "gpu_fan_speed_ratio",
        "gpu_ecc_errors_total",
        "gpu_nvlink_links",
        "gpu_xid_errors_total",
        "gpu_sm_activity_ratio",
    ):
        assert not metrics.select(family), family
    assert (metrics.get("gpu_up"), metrics.get("gpu_vgpu_licensed")) == (1, 1)


def test_an_unlicensed_vgpu(node):
    answers = {"GridLicensableFeatures_v4": [1, 2, [[2, 0, "", "", 1], [1, 1, "", "", 0]]]}
    assert one_gpu(node, "vgpu", answers).metrics().get("gpu_vgpu_licensed") == 0


def test_every_fan_is_served_and_fields_left_untouched_are_not(node):
    metrics = one_gpu(node, "rtx4080", {"FanSpeed_v2 0": 0, "FanSpeed_v2 1": 104}).metrics()
    assert [series.value for series in metrics.select("gpu_fan_speed_ratio")] == [0, 1.04]
    assert not metrics.select("gpu_ecc_errors_total") and not metrics.select("gpu_ecc_enabled")


def test_pcie_is_sampled_only_when_asked_and_without_gpm(node):
    node.load(gpus=[{"card": "l40s"}, {"card": "h100"}])
    assert not node.serve().metrics().select("gpu_pcie_throughput_bytes_per_second", gpu=0)
    assert node.calls("PcieThroughput") == 0
    node.edit(faults=[{"gpu": 1, "call": "PcieThroughput", "crash": True}])
    metrics = node.serve("--pcie-sample").metrics()
    assert metrics.get("gpu_pcie_throughput_bytes_per_second", gpu=0, direction="receive") == 700 * 1024
    assert metrics.get("gpu_pcie_throughput_bytes_per_second", gpu=1, direction="receive") == 2 * MIB
    assert metrics.sum("gpumeter_probe_restarts_total") == 0


def test_gpm_can_be_left_alone(node):
    assert not node.load().serve("--no-gpm").metrics().select("gpu_sm_activity_ratio")
    assert node.calls("GpmSampleGet") == 0


@pytest.mark.parametrize(
    "version, reason, seconds",
    [
        ("570.86.15", "thermal", 1),
        ("575.51.03", "sw_thermal", 2),
        ("580.65.06", "sw_thermal", 2),
        ("580.82.07", "sw_thermal", 3),
        ("590.48.01", "sw_thermal", 3),
    ],
)
def test_thermal_time_follows_the_renumbered_fields(node, version, reason, seconds):
    metrics = one_gpu(
        node,
        "h100",
        {"field 75": 1e9, "field 251": 2e9, "field 269": 3e9},
        driver={"answers": {"SystemGetDriverVersion": version}},
    ).metrics()
    assert {
        series.labels["reason"]: series.value
        for series in metrics.select("gpu_throttled_seconds_total")
        if series.value
    } == {reason: seconds}


def test_nvlink_faults_show_per_link_only_on_faulty_links(node):
    metrics = one_gpu(
        node, "h100", {"field 161 3": 5, "field 161 9": 2, "field 165 11": 0, "field 165 12": 2}
    ).metrics()
    assert (metrics.get("gpu_nvlink_links"), metrics.get("gpu_nvlink_links_up")) == (18, 17)
    assert metrics.get("gpu_nvlink_errors_total", type="replay") == 7
    assert {series.labels["link"]: series.value for series in metrics.select("gpu_nvlink_link_up")} == {
        "3": 1,
        "9": 1,
        "11": 0,
    }
    assert metrics.get("gpu_nvlink_link_errors_total", link=3, type="replay") == 5


def test_a_card_without_a_bridge_has_no_faulty_links(node):
    metrics = one_gpu(node, "a100", {"field 165 0-11": 0}).metrics()
    assert metrics.get("gpu_nvlink_links_up") == 0 and not metrics.select("gpu_nvlink_link_up")


def test_nvlink_5_counts_bytes_and_packets(node):
    metrics = one_gpu(
        node, "b200", {"field 201 2": 10, "field 202 2": 2560, "field 215 2": 1, "field 221 5": 4}
    ).metrics()
    assert metrics.get("gpu_nvlink_bytes_total", link=2, direction="transmit") == 2560
    assert metrics.get("gpu_nvlink_packets_total", link=2, direction="transmit") == 10
    assert [metrics.get("gpu_nvlink_errors_total", type=kind) for kind in ("recovery", "symbol", "replay")] == [
        1,
        4,
        None,
    ]


def test_old_nvlink_counters_are_read_only_where_armed(node):
    metrics = one_gpu(
        node,
        "p100",
        {
            "NvLinkUtilizationCounter 0 0": [100, 200],
            "NvLinkUtilizationCounter 0 1": [1, 2],
            "NvLinkUtilizationControl 1 0-1": [0, 0],
        },
    ).metrics()
    assert [
        metrics.get(family, link=0, direction=direction)
        for family in ("gpu_nvlink_bytes_total", "gpu_nvlink_packets_total")
        for direction in ("receive", "transmit")
    ] == [100, 200, 1, 2]
    assert not metrics.select("gpu_nvlink_bytes_total", link=1)


def test_ecc_sums_stand_in_only_where_no_location_answers(node):
    metrics = one_gpu(
        node,
        "h100",
        {"MemoryErrorCounter 1 0-1 0-7": "NOT_SUPPORTED", "field 4": 2, "field 3": 9, "MemoryErrorCounter 0 0 2": 9},
    ).metrics()
    assert metrics.get("gpu_ecc_errors_total", severity="uncorrected", scope="volatile", location="unknown") == 2
    assert metrics.sum("gpu_ecc_errors_total", severity="corrected", scope="volatile") == 9


def test_an_older_fabric_struct_is_used_where_the_newest_is_refused(node):
    assert one_gpu(node, "h100", {"GpuFabricInfoV": ["", 0, 0, 2, 0]}).metrics().get("gpu_fabric_state") == 2


def test_unified_memory_shows_the_host_and_the_processes_apart(node):
    metrics = node.load("gb10").serve().metrics()
    assert metrics.get("gpu_memory_unified") == 1 and not metrics.select("gpu_memory_used_bytes")
    assert metrics.get("gpu_unified_memory_total_bytes") == 125513944 * 1024
    assert metrics.get("gpu_unified_memory_available_bytes") == 50 * GIB
    assert metrics.get("gpu_unified_memory_used_bytes") == 62 * GIB


def test_a_memory_error_is_not_taken_for_unified_memory(node):
    metrics = one_gpu(node, "h100", {"Memory": "UNKNOWN"}).metrics()
    assert not metrics.select("gpu_memory_unified") and not metrics.select("gpu_memory_total_bytes")


def test_units(node):
    metrics = node.load("p100").serve().until(lambda m: m.select("gpu_unit_psu_normal"))
    assert [series.value for series in metrics.select("gpu_unit_fan_speed_rpm")] == [3600, 3720, 0]
    assert [series.value for series in metrics.select("gpu_unit_fan_failed")] == [0, 0, 1]
    assert [
        metrics.get(f"gpu_unit_psu_{name}") for name in ("normal", "current_amperes", "voltage_volts", "power_watts")
    ] == [1, 51, 12, 612]
    assert {series.labels["sensor"]: series.value for series in metrics.select("gpu_unit_temperature_celsius")} == {
        "intake": 24,
        "exhaust": 41,
        "board": 35,
    }


def test_a_library_with_only_the_oldest_functions_is_enough(node):
    ancient = SIMULATOR.parent.parent / "tests/unit/ancient" / SIMULATOR.name
    metrics = (
        node.load(gpus=[{"card": "rtx4080", "load": 100, "processes": [{"pid": 7, "memory": GIB}]}])
        .serve(f"--nvml-library={ancient}")
        .metrics()
    )
    assert (metrics.get("gpu_temperature_celsius"), metrics.get("gpu_power_watts")) == (72, 305)
    assert (metrics.get("gpu_fan_speed_ratio"), metrics.get("gpu_processes")) == (0.64, 1)
    assert metrics.get("gpu_memory_used_bytes") == GIB + 434 * MIB
    assert not metrics.select("gpu_memory_reserved_bytes")


@pytest.mark.sanitized
def test_xids_are_counted_and_bring_error_counts_forward(node):
    agent = node.load().serve()
    assert agent.metrics().get("gpu_xid_errors_total", gpu=2, xid=48) == 0
    node.scenario["gpus"][2]["answers"] = {"MemoryErrorCounter 1 0 2": 1}
    began = time.time()
    node.edit(
        events=[{"gpu": 2, "xid": 31}, {"gpu": 2, "xid": 31}, {"gpu": 2, "xid": 48}, {"gpu": 1, "type": 2, "xid": 99}]
    )
    metrics = agent.until(
        lambda m: m.get("gpu_xid_errors_total", gpu=2, xid=48) == 1 and m.sum("gpu_ecc_errors_total", gpu=2) == 1,
        timeout=20,
    )
    assert metrics.get("gpu_xid_errors_total", gpu=2, xid=31) == 2
    assert began - 1 < metrics.get("gpu_xid_last_timestamp_seconds", xid=31) < time.time() + 1
    assert after_rounds(agent, 2).sum("gpu_xid_errors_total") == 3

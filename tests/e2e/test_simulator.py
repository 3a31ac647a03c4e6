"""NVIDIA's own binding and gpustat run on the simulator unchanged, and agree with gpumeter."""

import json
import os
import subprocess

import pytest
from pytest import approx

from support import GIB, MIB, SCENARIOS, conda_tool

READ_ALL = """
def ask(read):
    try:
        return read()
    except NVMLError:
        return None

def field(gpu, number, scope=0):
    (value,) = nvmlDeviceGetFieldValues(gpu, [(number, scope)])
    nvmlCheck(value.nvmlReturn)
    return {1: value.value.uiVal, 3: value.value.ullVal}[value.valueType]

def nvmlCheck(code):
    if code != NVML_SUCCESS:
        raise NVMLError(code)

nvmlInit()
result = {}
for index in range(nvmlDeviceGetCount()):
    gpu = nvmlDeviceGetHandleByIndex(index)
    memory = lambda: nvmlDeviceGetMemoryInfo(gpu, nvmlMemory_v2)
    result[nvmlDeviceGetUUID(gpu)] = [(family, labels, ask(read)) for family, labels, read in [
        ("gpu_utilization_ratio", {}, lambda: nvmlDeviceGetUtilizationRates(gpu).gpu / 100),
        ("gpu_memory_bandwidth_ratio", {}, lambda: nvmlDeviceGetUtilizationRates(gpu).memory / 100),
        ("gpu_encoder_utilization_ratio", {}, lambda: nvmlDeviceGetEncoderUtilization(gpu)[0] / 100),
        ("gpu_memory_total_bytes", {}, lambda: nvmlDeviceGetMemoryInfo(gpu).total),
        ("gpu_memory_free_bytes", {}, lambda: nvmlDeviceGetMemoryInfo(gpu).free),
        ("gpu_memory_reserved_bytes", {}, lambda: memory().reserved),
        ("gpu_bar1_used_bytes", {}, lambda: nvmlDeviceGetBAR1MemoryInfo(gpu).bar1Used),
        ("gpu_temperature_celsius", {}, lambda: nvmlDeviceGetTemperature(gpu, NVML_TEMPERATURE_GPU)),
        ("gpu_memory_temperature_celsius", {}, lambda: field(gpu, NVML_FI_DEV_MEMORY_TEMP)),
        ("gpu_temperature_threshold_celsius", {"threshold": "slowdown"},
         lambda: nvmlDeviceGetTemperatureThreshold(gpu, NVML_TEMPERATURE_THRESHOLD_SLOWDOWN)),
        ("gpu_fan_speed_ratio", {"fan": 1}, lambda: nvmlDeviceGetFanSpeed_v2(gpu, 1) / 100),
        ("gpu_power_watts", {}, lambda: nvmlDeviceGetPowerUsage(gpu) / 1000),
        ("gpu_power_limit_watts", {}, lambda: nvmlDeviceGetEnforcedPowerLimit(gpu) / 1000),
        ("gpu_clock_hertz", {"clock": "sm"}, lambda: nvmlDeviceGetClockInfo(gpu, NVML_CLOCK_SM) * 1e6),
        ("gpu_clock_hertz", {"clock": "memory"}, lambda: nvmlDeviceGetClockInfo(gpu, NVML_CLOCK_MEM) * 1e6),
        ("gpu_performance_state", {}, lambda: nvmlDeviceGetPerformanceState(gpu)),
        ("gpu_pcie_link_generation", {}, lambda: nvmlDeviceGetCurrPcieLinkGeneration(gpu)),
        ("gpu_throttled_seconds_total", {"reason": "sw_power_cap"},
         lambda: field(gpu, NVML_FI_DEV_PERF_POLICY_POWER) / 1e9),
        ("gpu_ecc_errors_total", {"severity": "corrected", "scope": "aggregate", "location": "dram"},
         lambda: nvmlDeviceGetMemoryErrorCounter(gpu, NVML_MEMORY_ERROR_TYPE_CORRECTED, NVML_AGGREGATE_ECC,
                                                 NVML_MEMORY_LOCATION_DRAM)),
    ]] + [row for row in [
        ("gpu_energy_joules_total", {}, ask(lambda: nvmlDeviceGetTotalEnergyConsumption(gpu) / 1000)),
        ("gpu_nvlink_bytes_total", {"link": 5, "direction": "receive"},
         ask(lambda: field(gpu, NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_RX, 5) * 1024)),
    ] if row[2] is not None]
"""


@pytest.mark.parametrize("name", SCENARIOS)
def test_nvidias_binding_reads_what_gpumeter_serves(node, name):
    theirs = node.load(name, driver={"frozen_at": 1234}).python(READ_ALL)
    metrics = node.serve().metrics()
    assert list(theirs) == [series.labels["uuid"] for series in metrics.select("gpu_up")]
    for uuid, readings in theirs.items():
        assert sum(value is not None for *_, value in readings) >= 6
        for family, labels, value in readings:
            assert metrics.get(family, uuid=uuid, **labels) == (value and approx(value, abs=1e-6)), family


def test_gpustat_shows_what_gpumeter_serves(node):
    node.load("geforce", driver={"frozen_at": 1234})
    node.scenario["gpus"][0]["processes"] = [{"pid": os.getpid(), "memory": 3 * GIB, "sm": 45}]
    node.edit()
    shown = subprocess.run(
        [conda_tool("gpustat"), "--json"], env=node.client_environment(), capture_output=True, check=True
    )
    (gpu,) = json.loads(shown.stdout)["gpus"]
    metrics = node.serve().metrics()
    assert [(process["pid"], process["gpu_memory_usage"]) for process in gpu["processes"]] == [(os.getpid(), 3072)]
    assert gpu["utilization.gpu"] == 45 == round(metrics.get("gpu_utilization_ratio", uuid=gpu["uuid"]) * 100)
    assert gpu["memory.used"] == 3072 == metrics.get("gpu_memory_used_bytes") / MIB
    assert gpu["temperature.gpu"] == metrics.get("gpu_temperature_celsius")
    assert gpu["power.draw"] == int(metrics.get("gpu_power_watts"))
    assert gpu["fan.speed"] == round(metrics.get("gpu_fan_speed_ratio", fan=0) * 100)


RAW = """
nvml = ctypes.CDLL("libnvidia-ml.so.1")
before_init = nvml.nvmlDeviceGetCount_v2(ctypes.byref(ctypes.c_uint()))
nvmlInit()
gpu = nvmlDeviceGetHandleByIndex(0)
def sized(function, room, buffer, *more):
    count = ctypes.c_uint(room)
    return [function(gpu, ctypes.byref(count), buffer, *more), count.value]
"""


def test_it_keeps_the_drivers_awkward_protocols(node):
    result = node.load("driver535").python(
        RAW
        + """
count, memory = ctypes.c_uint(), c_nvmlMemory_v2_t(version=2)
now = int(time.time() * 1e6)
recent = [sample.timeStamp for sample in nvmlDeviceGetSamples(gpu, NVML_GPU_UTILIZATION_SAMPLES, now - 10**6)[1]]
records = (ctypes.c_uint * 32)()
result = {
    "before_init": before_init,
    "list_probe": sized(nvml.nvmlDeviceGetComputeRunningProcesses_v2, 0, None),
    "mps_probe": sized(nvml.nvmlDeviceGetMPSComputeRunningProcesses_v2, 0, None),
    "wide_pids": sized(nvml.nvmlDeviceGetComputeRunningProcesses_v3, 4, records) and list(records[0:24:8]),
    "share_probe": [nvml.nvmlDeviceGetProcessUtilization(gpu, None, ctypes.byref(count), ctypes.c_ulonglong(0)),
                    count.value],
    "future_cursor": nvml.nvmlDeviceGetProcessUtilization(gpu, None, ctypes.byref(count), ctypes.c_ulonglong(now * 2)),
    "bare_version": nvml.nvmlDeviceGetMemoryInfo_v2(gpu, ctypes.byref(memory)),
    "fields": [value.nvmlReturn for value in nvmlDeviceGetFieldValues(gpu, [82, 193, 230])],
    "cursor_in_seconds": len(nvmlDeviceGetSamples(gpu, NVML_GPU_UTILIZATION_SAMPLES, now // 10**6)[1]),
    "last_second": [sum(stamp <= now for stamp in recent), max(recent) <= time.time() * 1e6],
    "bad_event_mask": nvml.nvmlDeviceRegisterEvents(gpu, ctypes.c_ulonglong(8 | 1 << 40), nvmlEventSetCreate()),
}"""
    )
    assert result == {
        "before_init": 1,
        "list_probe": [7, 3],
        "mps_probe": [0, 0],
        "wide_pids": [21001, 21002, 21003],
        "share_probe": [7, 72],
        "future_cursor": 6,
        "bare_version": 25,
        "fields": [0, 3, 2],
        "cursor_in_seconds": 71,
        "last_second": [5, True],
        "bad_event_mask": 3,
    }


def test_the_binding_reads_slices_and_gpm(node):
    result = node.load("h100-mig", driver={"frozen_at": 0}).python(
        """
nvmlInit()
gpu = nvmlDeviceGetHandleByIndex(0)
older, newer = nvmlGpmSampleAlloc(), nvmlGpmSampleAlloc()
nvmlGpmMigSampleGet(gpu, 2, older)
time.sleep(0.15)
nvmlGpmMigSampleGet(gpu, 2, newer)
request = c_nvmlGpmMetricsGet_t(version=NVML_GPM_METRICS_GET_VERSION, numMetrics=1, sample1=older, sample2=newer)
request.metrics[0].metricId = NVML_GPM_METRIC_SM_UTIL
nvmlGpmMetricsGet(request)
piece = nvmlDeviceGetMigDeviceHandleByIndex(gpu, 4)
result = [request.metrics[0].value, nvmlDeviceGetGpuInstanceId(piece), nvmlDeviceGetAttributes(piece).memorySizeMB]
"""
    )
    assert result == [72, 9, 9984]

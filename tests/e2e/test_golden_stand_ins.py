"""Each replaced tool's whole output on four machines. `./dev golden` rewrites it, so its values are also held against
what NVIDIA's own binding reads from the same stopped clock."""

import contextlib
import os
import time

import pytest
from pytest import approx

from stand_in import start_as, table
from support import MIB
from tools.harness import ROOT

RAW = """
def ask(call, *arguments):
    try:
        return call(*arguments)
    except NVMLError:
        return None
def field(gpu, id, scope):
    answer = nvmlDeviceGetFieldValues(gpu, [(id, scope)])[0]
    return None if answer.nvmlReturn else answer.value.ullVal
nvmlInit()
result = []
for index in range(nvmlDeviceGetCount()):
    gpu = nvmlDeviceGetHandleByIndex(index)
    load, first = ask(nvmlDeviceGetUtilizationRates, gpu), nvmlDeviceGetMemoryInfo(gpu)
    second = ask(nvmlDeviceGetMemoryInfo, gpu, nvmlMemory_v2) or first
    armed = ask(nvmlDeviceGetNvLinkUtilizationCounter, gpu, 1, 0)
    result.append(dict(
        minor=nvmlDeviceGetMinorNumber(gpu), mhz=nvmlDeviceGetClockInfo(gpu, NVML_CLOCK_SM),
        celsius=nvmlDeviceGetTemperature(gpu, 0), milliwatts=nvmlDeviceGetPowerUsage(gpu),
        millijoules=ask(nvmlDeviceGetTotalEnergyConsumption, gpu), percent=load and load.gpu,
        fan=ask(nvmlDeviceGetFanSpeed, gpu), used=second.used, used_v1=first.used,
        capped_ns=field(gpu, NVML_FI_DEV_PERF_POLICY_POWER, 0),
        received_kib=armed[0] // 1024 if armed else field(gpu, NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_RX, 1),
    ))
"""

DCGM = {
    "DCGM_FI_DEV_SM_CLOCK": lambda raw: raw["mhz"],
    "DCGM_FI_DEV_GPU_TEMP": lambda raw: raw["celsius"],
    "DCGM_FI_DEV_POWER_USAGE": lambda raw: raw["milliwatts"] / 1000,
    "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION": lambda raw: raw["millijoules"],
    "DCGM_FI_DEV_GPU_UTIL": lambda raw: raw["percent"],
}
IN_MIB = {"DCGM_FI_DEV_FB_USED": lambda raw: raw["used"] // MIB}
UNITS = {
    "dcgm-exporter": {**DCGM, **IN_MIB},
    "tkestack-exporter": {**DCGM, **IN_MIB, "DCGM_FI_DEV_POWER_VIOLATION": lambda raw: raw["capped_ns"]},
    "process-exporter": {"nvidia_gpu_device_utilization_percent": lambda raw: raw["percent"]},
    "nvidia-exporter": {
        "nvidia_temperatures": lambda raw: raw["celsius"],
        "nvidia_power_usage": lambda raw: raw["milliwatts"],
        "nvidia_power_usage_average": lambda raw: raw["milliwatts"],
        "nvidia_memory_used": lambda raw: raw["used_v1"],
        "nvidia_utilization_gpu": lambda raw: raw["percent"],
        "nvidia_utilization_gpu_average": lambda raw: raw["percent"],
        "nvidia_fanspeed": lambda raw: raw["fan"],
    },
    "nvlink-exporter": {"gpu_nvlink_rx_kbytes": lambda raw: raw["received_kib"]},
}


def of_gpu(metrics, tool, family, index, raw):
    """The values of the GPU's series, with those of its slices."""
    labels = {"nvidia-exporter": {"minor": raw["minor"]}, "nvlink-exporter": {"GPUID": index, "LinkID": 1}}
    found = [series.value for series in metrics.select(family, **labels.get(tool, {"gpu": index}))]
    return {sum(found)} if family.endswith("FB_USED") else set(found)


@pytest.mark.parametrize("name", ["h100", "h100-mig", "geforce", "p100"])
@pytest.mark.parametrize("tool", UNITS)
def test_golden_output(node, tool, name):
    path = ROOT / "tests/golden" / tool / f"{name}.prom"
    node.load(name, driver={"frozen_at": 1000})
    agent = start_as(node, tool, "--interval=1s", environment={"NODE_NAME": "n1"})
    if os.environ.get("GPUMETER_WRITE_GOLDEN"):
        time.sleep(4)
        path.parent.mkdir(exist_ok=True)
        path.write_text(agent.metrics().text)
    metrics = agent.metrics()
    with contextlib.suppress(TimeoutError):
        metrics = agent.until(lambda later: later.text == path.read_text())
    assert metrics.text == path.read_text()

    for index, raw in enumerate(node.python(RAW)):
        for family, convert in UNITS[tool].items():
            expected = [] if convert(raw) is None else [convert(raw)]
            assert list(of_gpu(metrics, tool, family, index, raw)) == approx(expected, abs=1e-6), (family, index)
    if tool == "process-exporter":
        devices = [device for one in node.scenario["gpus"] for device in one.get("slices", [one])]
        memory = {str(one["pid"]): one["memory"] for device in devices for one in device.get("processes", [])}
        assert table(metrics, "nvidia_process_gpu_memory_used_bytes", "pid") == memory

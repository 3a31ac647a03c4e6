"""Prints nvidia-smi's report for a GeForce, from NVIDIA's binding: the real program needs a real driver.

With WRONG_POWER set it is off by a factor of 1000, so that a test can see a difference being caught.
"""

import os
import sys
from xml.etree import ElementTree

import pynvml as n

MIB = 1 << 20


def field(gpu, number):
    (entry,) = n.nvmlDeviceGetFieldValues(gpu, [number])
    if entry.nvmlReturn != 0 or entry.timestamp == 0:
        raise n.NVMLError(n.NVML_ERROR_NOT_SUPPORTED)
    return {1: entry.value.uiVal, 3: entry.value.ullVal, 5: entry.value.siVal}[entry.valueType]


def lines(gpu):
    memory = n.nvmlDeviceGetMemoryInfo(gpu, n.nvmlMemory_v2)
    bar1 = n.nvmlDeviceGetBAR1MemoryInfo(gpu)
    yield "uuid", lambda: n.nvmlDeviceGetUUID(gpu)
    yield "product_name", lambda: n.nvmlDeviceGetName(gpu)
    yield "serial", lambda: n.nvmlDeviceGetSerial(gpu)
    yield "vbios_version", lambda: n.nvmlDeviceGetVbiosVersion(gpu)
    yield "minor_number", lambda: n.nvmlDeviceGetMinorNumber(gpu)
    yield "persistence_mode", lambda: ["Disabled", "Enabled"][n.nvmlDeviceGetPersistenceMode(gpu)]
    yield "gpu_recovery_action", lambda: ["None"][field(gpu, 230)]
    yield "fan_speed", lambda: f"{n.nvmlDeviceGetFanSpeed(gpu)} %"
    yield "performance_state", lambda: f"P{n.nvmlDeviceGetPerformanceState(gpu)}"
    yield "pci/pci_bus_id", lambda: n.nvmlDeviceGetPciInfo(gpu).busId
    yield "pci/pci_gpu_link_info/pcie_gen/current_link_gen", lambda: n.nvmlDeviceGetCurrPcieLinkGeneration(gpu)
    yield "pci/pci_gpu_link_info/pcie_gen/max_link_gen", lambda: n.nvmlDeviceGetMaxPcieLinkGeneration(gpu)
    yield "pci/pci_gpu_link_info/link_widths/current_link_width", lambda: f"{n.nvmlDeviceGetCurrPcieLinkWidth(gpu)}x"
    yield "pci/pci_gpu_link_info/link_widths/max_link_width", lambda: f"{n.nvmlDeviceGetMaxPcieLinkWidth(gpu)}x"
    yield "pci/replay_counter", lambda: n.nvmlDeviceGetPcieReplayCounter(gpu)
    yield "pci/replay_rollover_counter", lambda: field(gpu, 95)
    for number, way in enumerate(("tx", "rx")):
        yield f"pci/{way}_util", lambda: f"{n.nvmlDeviceGetPcieThroughput(gpu, number)} KB/s"
    for part in ("total", "reserved", "used", "free"):
        yield f"fb_memory_usage/{part}", lambda: f"{getattr(memory, part) // MIB} MiB"
    for part in ("Total", "Used"):
        yield f"bar1_memory_usage/{part.lower()}", lambda: f"{getattr(bar1, 'bar1' + part) // MIB} MiB"
    for part in ("gpu", "memory"):
        yield f"utilization/{part}_util", lambda: f"{getattr(n.nvmlDeviceGetUtilizationRates(gpu), part)} %"
    for tag, call in {"encoder": "Encoder", "decoder": "Decoder", "jpeg": "Jpg", "ofa": "Ofa"}.items():
        yield f"utilization/{tag}_util", lambda: f"{getattr(n, f'nvmlDeviceGet{call}Utilization')(gpu)[0]} %"
    yield "temperature/gpu_temp", lambda: f"{n.nvmlDeviceGetTemperature(gpu, 0)} C"
    for number, tag in enumerate(("max", "slow", "max_mem", "max_gpu")):
        yield f"temperature/gpu_temp_{tag}_threshold", lambda: f"{n.nvmlDeviceGetTemperatureThreshold(gpu, number)} C"
    scale = 1 if os.environ.get("WRONG_POWER") else 1000
    yield "gpu_power_readings/instant_power_draw", lambda: f"{field(gpu, 186) / scale:.2f} W"
    limits = [
        n.nvmlDeviceGetEnforcedPowerLimit(gpu),
        n.nvmlDeviceGetPowerManagementDefaultLimit(gpu),
        *n.nvmlDeviceGetPowerManagementLimitConstraints(gpu),
    ]
    for tag, limit in zip(("current", "default", "min", "max"), limits):
        yield f"gpu_power_readings/{tag}_power_limit", lambda: f"{limit / 1000:.2f} W"
    for number, tag in enumerate(("graphics", "sm", "mem", "video")):
        yield f"clocks/{tag}_clock", lambda: f"{n.nvmlDeviceGetClockInfo(gpu, number)} MHz"
        yield f"max_clocks/{tag}_clock", lambda: f"{n.nvmlDeviceGetMaxClockInfo(gpu, number)} MHz"
    reasons = (
        "gpu_idle applications_clocks_setting sw_power_cap hw_slowdown sync_boost sw_thermal_slowdown "
        "hw_thermal_slowdown hw_power_brake_slowdown display_clocks_setting"
    )
    for bit, tag in enumerate(reasons.split()):
        yield (
            f"clocks_event_reasons/clocks_event_reason_{tag}",
            lambda: ["Not Active", "Active"][n.nvmlDeviceGetCurrentClocksEventReasons(gpu) >> bit & 1],
        )
    for tag, number in {
        "sw_power_cap": 74,
        "sync_boost": 76,
        "sw_therm_slowdown": 269,
        "hw_therm_slowdown": 270,
        "hw_power_brake": 271,
    }.items():
        counters = "clocks_event_reasons_counters"
        yield f"{counters}/{counters}_{tag}", lambda: f"{field(gpu, number) // 1000} us"


def main():
    n.nvmlInit()
    root = ElementTree.Element("nvidia_smi_log")
    for index in range(n.nvmlDeviceGetCount()):
        top = ElementTree.SubElement(root, "gpu")
        for path, read in lines(n.nvmlDeviceGetHandleByIndex(index)):
            element = top
            for tag in path.split("/"):
                child = element.find(tag)
                element = ElementTree.SubElement(element, tag) if child is None else child
            try:
                element.text = str(read())
            except n.NVMLError:
                element.text = "N/A"
    ElementTree.dump(root)


if sys.argv[1:] == ["-q", "-x"]:
    main()

"""The yardstick: a plain exporter that reads a dozen values per GPU, and each process, at every scrape."""

import sys
import threading
from typing import Any, Callable, Iterator

import pynvml as nvml
from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import GaugeMetricFamily

READINGS: dict[str, Callable[[Any], Any]] = {
    "utilization_percent": lambda gpu: nvml.nvmlDeviceGetUtilizationRates(gpu).gpu,
    "memory_utilization_percent": lambda gpu: nvml.nvmlDeviceGetUtilizationRates(gpu).memory,
    "memory_used_bytes": lambda gpu: nvml.nvmlDeviceGetMemoryInfo(gpu).used,
    "memory_total_bytes": lambda gpu: nvml.nvmlDeviceGetMemoryInfo(gpu).total,
    "temperature_celsius": lambda gpu: nvml.nvmlDeviceGetTemperature(gpu, nvml.NVML_TEMPERATURE_GPU),
    "power_milliwatts": nvml.nvmlDeviceGetPowerUsage,
    "power_limit_milliwatts": nvml.nvmlDeviceGetEnforcedPowerLimit,
    "energy_millijoules": nvml.nvmlDeviceGetTotalEnergyConsumption,
    "sm_clock_megahertz": lambda gpu: nvml.nvmlDeviceGetClockInfo(gpu, nvml.NVML_CLOCK_SM),
    "memory_clock_megahertz": lambda gpu: nvml.nvmlDeviceGetClockInfo(gpu, nvml.NVML_CLOCK_MEM),
    "encoder_percent": lambda gpu: nvml.nvmlDeviceGetEncoderUtilization(gpu)[0],
    "decoder_percent": lambda gpu: nvml.nvmlDeviceGetDecoderUtilization(gpu)[0],
}


class Collector:
    def __init__(self) -> None:
        handles = [nvml.nvmlDeviceGetHandleByIndex(index) for index in range(nvml.nvmlDeviceGetCount())]
        self.gpus = [(handle, [str(index), nvml.nvmlDeviceGetUUID(handle)]) for index, handle in enumerate(handles)]

    def collect(self) -> Iterator[Any]:
        for name, read in READINGS.items():
            family = GaugeMetricFamily(f"gpu_{name}", name, labels=["gpu", "uuid"])
            for handle, labels in self.gpus:
                try:
                    family.add_metric(labels, read(handle))
                except nvml.NVMLError:
                    continue
            yield family
        family = GaugeMetricFamily("gpu_process_memory_bytes", "memory", labels=["gpu", "uuid", "pid", "name"])
        for handle, labels in self.gpus:
            for process in nvml.nvmlDeviceGetComputeRunningProcesses(handle):
                name = nvml.nvmlSystemGetProcessName(process.pid)
                family.add_metric([*labels, str(process.pid), name], process.usedGpuMemory)
        yield family


if __name__ == "__main__":
    nvml.nvmlInit()
    registry = CollectorRegistry()
    registry.register(Collector())
    start_http_server(int(sys.argv[1]), "127.0.0.1", registry)
    threading.Event().wait()

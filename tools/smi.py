"""What nvidia-smi says, under the names that gpumeter serves it by."""

from __future__ import annotations

import re
import subprocess
from typing import Iterator, NamedTuple
from xml.etree import ElementTree

MIB = 1 << 20
WORDS = {
    "Enabled": 1,
    "Disabled": 0,
    "Active": 1,
    "Not Active": 0,
    "Yes": 1,
    "No": 0,
    "None": 0,
    "Reset": 1,
    "Reboot": 2,
    "Not Started": 1,
    "In Progress": 2,
    "Completed": 3,
    "Success": 1,
}


class Check(NamedTuple):
    """`paths` are alternatives, since tags differ between drivers; those joined by + are added up."""

    family: str
    labels: dict[str, str]
    paths: str
    scale: float = 1
    tolerance: float = 0


def power(*tags: str) -> str:
    return " ".join(f"{block}/{tag}" for tag in tags for block in ("gpu_power_readings", "power_readings"))


def checks() -> Iterator[Check]:
    for family, tag in {
        "utilization": "gpu",
        "memory_bandwidth": "memory",
        "encoder_utilization": "encoder",
        "decoder_utilization": "decoder",
        "jpeg_utilization": "jpeg",
        "ofa_utilization": "ofa",
    }.items():
        yield Check(f"gpu_{family}_ratio", {}, f"utilization/{tag}_util", 0.01, 0.1)
    for part in ("total", "used", "free", "reserved"):
        yield Check(f"gpu_memory_{part}_bytes", {}, f"fb_memory_usage/{part}", MIB, 2 * MIB)
    for part in ("total", "used"):
        yield Check(f"gpu_bar1_{part}_bytes", {}, f"bar1_memory_usage/{part}", MIB, 2 * MIB)

    yield Check("gpu_temperature_celsius", {}, "temperature/gpu_temp", 1, 2)
    yield Check("gpu_memory_temperature_celsius", {}, "temperature/memory_temp", 1, 2)
    yield Check("gpu_temperature_margin_celsius", {}, "temperature/gpu_temp_tlimit", 1, 2)
    for name, tag in {"shutdown": "max", "slowdown": "slow", "gpu_max": "max_gpu", "memory_max": "max_mem"}.items():
        yield Check("gpu_temperature_threshold_celsius", {"threshold": name}, f"temperature/gpu_temp_{tag}_threshold")
        yield Check(
            "gpu_temperature_margin_threshold_celsius",
            {"threshold": name},
            f"temperature/gpu_temp_{tag}_tlimit_threshold",
        )
    yield Check("gpu_fan_speed_ratio", {"fan": "0"}, "fan_speed", 0.01, 0.05)

    yield Check("gpu_power_watts", {}, power("instant_power_draw", "power_draw"), 1, 25)
    yield Check("gpu_module_power_watts", {}, "module_power_readings/instant_power_draw", 1, 25)
    yield Check("gpu_power_limit_watts", {}, power("current_power_limit", "enforced_power_limit"), 1, 0.01)
    for kind in ("default", "min", "max"):
        yield Check(f"gpu_power_limit_{kind}_watts", {}, power(f"{kind}_power_limit"), 1, 0.01)
    for name, tag in {"graphics": "graphics", "sm": "sm", "memory": "mem", "video": "video"}.items():
        yield Check("gpu_clock_hertz", {"clock": name}, f"clocks/{tag}_clock", 1e6, 1e8)
    for name, tag in {"sm": "sm", "memory": "mem"}.items():
        yield Check("gpu_clock_max_hertz", {"clock": name}, f"max_clocks/{tag}_clock", 1e6)
    yield Check("gpu_performance_state", {}, "performance_state")
    yield from throttle_checks()

    link = "pci/pci_gpu_link_info"
    yield Check("gpu_pcie_link_generation", {}, f"{link}/pcie_gen/current_link_gen")
    yield Check("gpu_pcie_link_generation_max", {}, f"{link}/pcie_gen/max_link_gen")
    yield Check("gpu_pcie_link_lanes", {}, f"{link}/link_widths/current_link_width")
    yield Check("gpu_pcie_link_lanes_max", {}, f"{link}/link_widths/max_link_width")
    for name, tag in {"transmit": "tx", "receive": "rx"}.items():
        yield Check("gpu_pcie_throughput_bytes_per_second", {"direction": name}, f"pci/{tag}_util", 1024, 200 * MIB)
    yield Check("gpu_pcie_replays_total", {}, "pci/replay_counter")
    yield Check("gpu_pcie_replay_rollovers_total", {}, "pci/replay_rollover_counter")
    yield Check("gpu_fabric_state", {}, "fabric/state")
    yield Check("gpu_fabric_healthy", {}, "fabric/status")
    yield from error_checks()
    yield Check("gpu_mig_enabled", {}, "mig_mode/current_mig")
    yield Check("gpu_persistence_enabled", {}, "persistence_mode")


def throttle_checks() -> Iterator[Check]:
    reasons = {
        "applications_clocks": "applications_clocks_setting",
        "sw_power_cap": "sw_power_cap",
        "hw_slowdown": "hw_slowdown",
        "sync_boost": "sync_boost",
        "sw_thermal": "sw_thermal_slowdown",
        "hw_thermal": "hw_thermal_slowdown",
        "hw_power_brake": "hw_power_brake_slowdown",
        "display_clocks": "display_clocks_setting",
    }
    for name, tag in reasons.items():
        paths = " ".join(f"clocks_{word}_reasons/clocks_{word}_reason_{tag}" for word in ("event", "throttle"))
        yield Check("gpu_throttled", {"reason": name}, paths)
    counters = {
        "sw_power_cap": "sw_power_cap",
        "sync_boost": "sync_boost",
        "sw_thermal": "sw_therm_slowdown",
        "hw_thermal": "hw_therm_slowdown",
        "hw_power_brake": "hw_power_brake",
    }
    for name, tag in counters.items():
        yield Check(
            "gpu_throttled_seconds_total",
            {"reason": name},
            f"clocks_event_reasons_counters/clocks_event_reasons_counters_{tag}",
            1e-6,
            0.1,
        )


def error_checks() -> Iterator[Check]:
    yield Check("gpu_ecc_enabled", {}, "ecc_mode/current_ecc")
    for scope in ("volatile", "aggregate"):
        for location in ("dram", "sram"):
            base = f"ecc_errors/{scope}/{location}"
            labels = {"scope": scope, "location": location}
            yield Check("gpu_ecc_errors_total", {**labels, "severity": "corrected"}, f"{base}_correctable")
            yield Check(
                "gpu_ecc_errors_total",
                {**labels, "severity": "uncorrected"},
                f"{base}_uncorrectable {base}_uncorrectable_parity+{base}_uncorrectable_secded",
            )
    yield Check("gpu_ecc_sram_threshold_exceeded", {}, "ecc_errors/aggregate/sram_threshold_exceeded")
    for cause, pages, rows in (("corrected", "multiple_single", "corr"), ("uncorrected", "double", "unc")):
        yield Check("gpu_retired_pages", {"cause": cause}, f"retired_pages/{pages}_bit_retirement/retired_count")
        yield Check("gpu_remapped_rows", {"cause": cause}, f"remapped_rows/remapped_row_{rows}")
    yield Check("gpu_retired_pages_pending", {}, "retired_pages/pending_retirement")
    yield Check("gpu_row_remap_pending", {}, "remapped_rows/remapped_row_pending")
    yield Check("gpu_row_remap_failed", {}, "remapped_rows/remapped_row_failure")
    yield Check("gpu_recovery_action", {}, "gpu_recovery_action")


IDENTITY = {
    "name": "product_name",
    "minor": "minor_number",
    "pci_bus_id": "pci/pci_bus_id",
    "serial": "serial",
    "vbios": "vbios_version",
}


def number_in(text: str | None) -> float | None:
    text = (text or "").strip()
    match = re.fullmatch(r"P?(-?[\d.]+) ?[A-Za-z%/]*", text)
    return float(match[1]) if match else WORDS.get(text)


class Report:
    """One run of nvidia-smi."""

    def __init__(self, command: list[str]) -> None:
        xml = subprocess.run([*command, "-q", "-x"], check=True, capture_output=True, timeout=120).stdout
        self.gpus = {gpu.findtext("uuid", ""): gpu for gpu in ElementTree.fromstring(xml).iter("gpu")}
        self.links = subprocess.run(
            [*command, "nvlink", "-gt", "d"], capture_output=True, text=True, timeout=120
        ).stdout

    def value(self, uuid: str, check: Check) -> float | None:
        for alternative in check.paths.split():
            parts = [number_in(self.gpus[uuid].findtext(path)) for path in alternative.split("+")]
            if None not in parts:
                return sum(part or 0 for part in parts) * check.scale
        return None

    def text(self, uuid: str, path: str) -> str:
        text = self.gpus[uuid].findtext(path, "").strip()
        return "" if text == "N/A" else text

    def link_bytes(self, uuid: str) -> dict[tuple[str, str], float]:
        """By link and direction."""
        own = next((block for block in re.split(r"^GPU \d+:", self.links, flags=re.MULTILINE) if uuid in block), "")
        return {
            (link, "transmit" if way == "Tx" else "receive"): int(kibibytes) * 1024
            for link, way, kibibytes in re.findall(r"Link (\d+): Data (Tx|Rx): (\d+) KiB", own)
        }

    def slice_memory(self, uuid: str) -> dict[tuple[str, str], float | None]:
        """In MiB, by GPU instance and part."""
        return {
            (device.findtext("gpu_instance_id", ""), part): number_in(device.findtext(f"fb_memory_usage/{part}"))
            for device in self.gpus[uuid].iter("mig_device")
            for part in ("total", "used", "free")
        }

"""What is each GPU of one node doing, and for whom?"""

from tools.dashboards.grafana import BAR, Column, Json, choice, dashboard, graph, heading, table, words
from tools.dashboards.queries import BUSY, NAMES, WORKLOAD, problems, rate, with_workload, xids

NODE = 'instance="$instance"'
GPUS = f'{NODE}, gpu=~"$gpu"'
GPU = "GPU {{gpu}}"
SLICE = "GPU {{gpu}} slice {{gpu_instance}}"
NEEDS_GPM = "Needs Hopper or later"
HEALTH = words(("good", "green"), ("warning", "orange"), ("failed", "red"))
NO_OR_YES = words(("no", "orange"), ("yes", "text"))


def now(family: str, *where: str) -> str:
    return f"{family}{{{', '.join((GPUS, *where))}}}"


def of_gpu(query: str) -> str:
    return f"max by (gpu) ({query})"


def of_workload(family: str) -> str:
    return f"max by (gpu, gpu_instance, {WORKLOAD}) ({now(family)})"


def reading(title: str, unit: str, family: str, about: str = "", empty: str = "") -> Json:
    return graph(title, unit, {GPU: now(family)}, about, empty=empty)


def errors(family: str, label: str, *where: str) -> str:
    return f"sum by (gpu, {label}) ({now(family, *where)})"


DASHBOARD = dashboard(
    "node",
    "1h",
    [choice("instance", "Node", "gpumeter_build_info", several=False), choice("gpu", "GPU", f"gpu_up{{{NODE}}}")],
    [
        table(
            "GPUs",
            ["gpu", "name", "driver_version"],
            [
                Column("", f"max by (gpu, name, driver_version) ({now('gpu_info')})"),
                Column("Answers", of_gpu(now("gpu_up")), style=NO_OR_YES),
                Column("Health", of_gpu(now("gpu_health_status")), style=HEALTH),
                Column("Busy", of_gpu(rate("gpu_busy_seconds_total", GPUS)), "percentunit", BAR),
                Column(
                    "Memory",
                    of_gpu(f"{now('gpu_memory_used_bytes')} / {now('gpu_memory_total_bytes')}"),
                    "percentunit",
                    BAR,
                ),
                Column("Temperature", of_gpu(now("gpu_temperature_celsius")), "celsius"),
                Column("Power", of_gpu(now("gpu_power_watts")), "watt"),
            ],
        )
    ],
    [
        table(
            "Workloads",
            ["gpu", "gpu_instance", "kind", *NAMES],
            [
                Column("Allocated", of_workload("gpu_workload_allocated"), style=NO_OR_YES),
                Column("Load", of_workload("gpu_workload_utilization_ratio"), "percentunit", BAR),
                Column("Memory", of_workload("gpu_workload_memory_bytes"), "bytes"),
                Column("Idle for", of_workload("gpu_workload_idle_seconds"), "s"),
            ],
        )
    ],
    [problems(GPUS), xids(GPUS)],
    heading("Load"),
    [
        graph(
            "Busy",
            "percentunit",
            {GPU: rate("gpu_busy_seconds_total", GPUS)},
            about="Time in which any kernel ran, however little of the GPU it used.",
        ),
        graph(
            "GPUs kept busy, by workload",
            "short",
            {"{{workload}}": f"sum by (workload) ({with_workload(rate(BUSY, GPUS))})"},
            stacked=True,
        ),
    ],
    [
        reading("SM activity", "percentunit", "gpu_sm_activity_ratio", "Share of the SMs with work.", NEEDS_GPM),
        reading("Tensor activity", "percentunit", "gpu_tensor_activity_ratio", empty=NEEDS_GPM),
        reading("Memory traffic", "percentunit", "gpu_dram_activity_ratio", "Of the peak bandwidth.", NEEDS_GPM),
    ],
    [
        reading("Memory used", "bytes", "gpu_memory_used_bytes"),
        graph(
            "Memory, by workload",
            "bytes",
            {"{{workload}}": f"sum by (workload) ({with_workload(now('gpu_workload_memory_bytes'))})"},
            stacked=True,
        ),
    ],
    heading("Power and heat"),
    [
        graph("Power", "watt", {GPU: rate("gpu_energy_joules_total", GPUS)}),
        reading("Temperature", "celsius", "gpu_temperature_celsius"),
        reading("Memory temperature", "celsius", "gpu_memory_temperature_celsius"),
    ],
    [
        graph("SM clock", "hertz", {GPU: now("gpu_clock_hertz", 'clock="sm"')}),
        graph(
            "Time with the clocks held down",
            "percentunit",
            {GPU + " {{reason}}": f"{rate('gpu_throttled_seconds_total', GPUS)} > 0"},
            about="`sw_power_cap` is normal under full load.",
            empty="None reported",
        ),
        graph("Fans", "percentunit", {GPU + " fan {{fan}}": now("gpu_fan_speed_ratio")}),
    ],
    heading("Links and errors"),
    [
        graph(
            "PCIe traffic",
            "Bps",
            {GPU + " {{direction}}": now("gpu_pcie_throughput_bytes_per_second")},
            empty=f"{NEEDS_GPM}, or --pcie-sample",
        ),
        graph(
            "NVLink traffic",
            "Bps",
            {GPU + " {{direction}}": f"sum by (gpu, direction) ({rate('gpu_nvlink_bytes_total', GPUS)})"},
        ),
        reading("NVLinks up", "short", "gpu_nvlink_links_up"),
    ],
    [
        graph(
            "Memory errors since the last reset",
            "short",
            {GPU + " {{severity}}": errors("gpu_ecc_errors_total", "severity", 'scope="volatile"')},
        ),
        graph("NVLink errors", "short", {GPU + " {{type}}": errors("gpu_nvlink_errors_total", "type")}),
        reading("PCIe replays", "short", "gpu_pcie_replays_total", "A few are normal."),
    ],
    heading("MIG slices"),
    [
        graph("Load of each slice", "percentunit", {SLICE: now("gpu_mig_utilization_ratio")}),
        graph("Memory used of each slice", "bytes", {SLICE: now("gpu_mig_memory_used_bytes")}),
    ],
    heading("The agent"),
    [
        graph("The driver's state", "short", {"{{state}}": f"gpumeter_driver_state{{{NODE}}} == 1"}, stacked=True),
        table("Sources of owners", ["source"], [Column("Works", f"gpumeter_source_up{{{NODE}}}", style=NO_OR_YES)]),
    ],
)

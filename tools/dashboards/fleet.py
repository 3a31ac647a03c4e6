"""Is anything broken, and how full is the fleet?"""

from tools.dashboards.grafana import BAR, Column, choice, dashboard, graph, heading, stat, table
from tools.dashboards.queries import HELD, NAMED, problems, rate, xids

NODES = 'job=~"$job", instance=~"$instance"'
BUSY_GPUS = rate("gpu_busy_seconds_total", NODES)
HELD_GPUS = rate(HELD, NODES, NAMED)
FREE_GPUS = rate(HELD, NODES, 'kind="idle"')
POWER = rate("gpu_energy_joules_total", NODES)
DOWN = f"up{{{NODES}}} == bool 0 and on (job, instance) last_over_time(gpumeter_build_info{{{NODES}}}[$__range])"

DASHBOARD = dashboard(
    "fleet",
    "6h",
    [choice("job", "Job", "gpumeter_build_info"), choice("instance", "Node", 'gpumeter_build_info{job=~"$job"}')],
    [
        stat("GPUs", f"count(gpu_up{{{NODES}}})"),
        stat("Failed", f"sum(gpu_health_status{{{NODES}}} == bool 2)", alarm="red"),
        stat("With a warning", f"sum(gpu_health_status{{{NODES}}} == bool 1)", alarm="orange"),
        stat("Agents down", f"sum({DOWN})", alarm="red", about="Of those that were up in this time range."),
        stat("Free GPUs", f"sum({FREE_GPUS})", about="Those that nobody holds. A MIG slice counts by its size."),
        stat("Busy", f"avg({BUSY_GPUS})", "percentunit", about="Of the GPUs whose load can be measured."),
        stat("Power", f"sum({POWER})", "watt"),
        stat(
            "Idle for an hour",
            f"sum(gpu_workload_idle_seconds{{{NODES}}} > bool 3600 and gpu_workload_allocated{{{NODES}}} == 1)",
            alarm="orange",
            about="Allocations of a GPU or a slice. The owners' dashboard names them.",
            empty="No allocations",
        ),
    ],
    [
        problems(NODES),
        table(
            "Drivers that are not being read",
            ["instance", "state"],
            [Column("", f'gpumeter_driver_state{{{NODES}, state!="ok"}} == 1')],
            about="`released` and `asleep` are no faults. For the others, run `gpumeter doctor` on the node.",
        ),
    ],
    heading("Use"),
    [
        graph(
            "GPUs held, busy and free",
            "short",
            {"Held": f"sum({HELD_GPUS})", "Busy": f"sum({BUSY_GPUS})", "Free": f"sum({FREE_GPUS})"},
            about="What is held and not busy is unused, or cannot be measured.",
        ),
        graph(
            "Memory",
            "bytes",
            {"Used": f"sum(gpu_memory_used_bytes{{{NODES}}})", "Total": f"sum(gpu_memory_total_bytes{{{NODES}}})"},
        ),
        graph("Power", "watt", {"Drawn": f"sum({POWER})", "Limit": f"sum(gpu_power_limit_watts{{{NODES}}})"}),
    ],
    [
        table(
            "Nodes",
            ["instance"],
            [
                Column("GPUs", f"count by (instance) (gpu_up{{{NODES}}})"),
                Column("Failed", f"sum by (instance) (gpu_health_status{{{NODES}}} == bool 2)"),
                Column("Free", f"sum by (instance) ({FREE_GPUS})", style={"decimals": 1}),
                Column("Busy", f"avg by (instance) ({BUSY_GPUS})", "percentunit", BAR),
                Column("Hottest", f"max by (instance) (gpu_temperature_celsius{{{NODES}}})", "celsius"),
                Column("Power", f"sum by (instance) ({POWER})", "watt"),
            ],
            sort_by="Failed",
        )
    ],
    heading("Hardware"),
    [
        graph(
            "Temperature",
            "celsius",
            {
                "Hottest": f"max(gpu_temperature_celsius{{{NODES}}})",
                "95th percentile": f"quantile(0.95, gpu_temperature_celsius{{{NODES}}})",
                "Median": f"quantile(0.5, gpu_temperature_celsius{{{NODES}}})",
            },
        ),
        graph(
            "GPUs with their clocks held down",
            "short",
            {"{{reason}}": f"sum by (reason) (gpu_throttled{{{NODES}}})"},
            about="`sw_power_cap` is normal under full load.",
        ),
    ],
    [
        xids(NODES),
        table(
            "Models and drivers",
            ["name", "driver_version", "vbios"],
            [Column("GPUs", f"count by (name, driver_version, vbios) (gpu_info{{{NODES}}})")],
            sort_by="GPUs",
        ),
    ],
)

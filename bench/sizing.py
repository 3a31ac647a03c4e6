"""What a node of eight simulated H100s costs a real Prometheus."""

from __future__ import annotations

import contextlib
import json
import time
from pathlib import Path
from typing import Any

from tools.harness import BINARY, Agent, cpu_seconds, pss_mebibytes, wait_for
from tools.metrics import Metrics
from tools.stores import Prometheus, Store

# What the rules and the report read, and a few gauges. docs/performance.md has the same list.
LEAN = (
    "gpu_(info|up|throttled|utilization_ratio|memory_used_bytes|power_watts|(health|xid|temperature|workload)_.*)"
    "|gpumeter_(build_info|driver_state|gpu_fault|source_up)"
)
SELECTIONS = {"Everything": ".*", "Lean": LEAN}

# Two whole chunks at one scrape a second.
SECONDS = 240


def scrapes(agent: Agent, nodes: int, interval: float, kept: str) -> list[Any]:
    """One agent stands for every node, under the labels that Kubernetes would give."""
    common = {"namespace": "monitoring", "container": "gpumeter", "service": "gpumeter", "endpoint": "metrics"}
    targets = [
        {
            "targets": [f"127.0.0.1:{agent.port}"],
            "labels": {**common, "node": f"gpu-{n:05}", "pod": f"gpumeter-{n:05}", "instance": f"10.0.{n}:9400"},
        }
        for n in range(nodes)
    ]
    job = {"job_name": "gpumeter", "scrape_interval": f"{interval:g}s", "honor_labels": True, "static_configs": targets}
    return [{**job, "metric_relabel_configs": [{"source_labels": ["__name__"], "regex": kept, "action": "keep"}]}]


def block_sizes(store: Store) -> tuple[float, float]:
    """Bytes of chunks for each sample, and of index for each series."""
    store.request("/api/v1/admin/tsdb/snapshot", b"")
    blocks = list(store.folder.glob("data/snapshots/*/*"))
    counts = [json.loads((block / "meta.json").read_text())["stats"] for block in blocks]
    chunks = sum(file.stat().st_size for block in blocks for file in block.glob("chunks/*"))
    index = sum((block / "index").stat().st_size for block in blocks)
    return chunks / sum(one["numSamples"] for one in counts), index / sum(one["numSeries"] for one in counts)


def measure_sizes(folder: Path, nodes: int, interval: float) -> None:
    command = [BINARY, "serve", "--demo", "--interval=1s", "--web.listen-address=127.0.0.1:0"]
    with contextlib.ExitStack() as stack:
        agent = stack.enter_context(Agent([*command, f"--path.runtime={folder}"], folder, {"TMPDIR": str(folder)}))

        def start(name: str, count: int, every: float, kept: str) -> Store:
            wanted = scrapes(agent, count, every, kept)
            return stack.enter_context(Prometheus(folder / name, "--web.enable-admin-api", scrapes=wanted))

        empty = start("empty", 0, interval, ".*")
        wide = {name: start(f"{name}-wide", nodes, interval, kept) for name, kept in SELECTIONS.items()}
        fast = {name: start(f"{name}-fast", 1, 1, kept) for name, kept in SELECTIONS.items()}
        for store in wide.values():
            wait_for(lambda: store.query("sum(up)") == [nodes], "every node to be scraped", 120 + interval)
        began, cpu = time.monotonic(), {name: cpu_seconds([store.process.pid]) for name, store in wide.items()}
        peak = dict.fromkeys(wide, 0.0)
        while time.monotonic() < began + SECONDS:
            time.sleep(5)
            peak = {name: max(peak[name], pss_mebibytes([store.process.pid])) for name, store in wide.items()}
        took = time.monotonic() - began

        plain, packed = (len(agent.get("/metrics", {"Accept-Encoding": way}).body) for way in ("identity", "gzip"))
        print(f"{nodes} nodes, scraped every {interval:g} s. A scrape is {plain} bytes, or {packed} with gzip.\n")
        print("| Per node | Series | Memory | CPU per second | Chunk bytes a sample | Index bytes a series |")
        print("|---" * 6 + "|")
        for name, store in wide.items():
            series = Metrics(store.request("/metrics").decode()).sum("prometheus_tsdb_head_series") / nodes
            memory = (peak[name] - pss_mebibytes([empty.process.pid])) / nodes
            load = (cpu_seconds([store.process.pid]) - cpu[name]) / took / nodes
            print(
                f"| {name} | {series:.0f} | {memory:.2f} MiB | {load * 1e3:.3f} ms | "
                f"{block_sizes(fast[name])[0]:.2f} | {block_sizes(store)[1]:.0f} |"
            )

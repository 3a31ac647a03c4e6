"""A simulated node whose GPU processes are real ones, so that a monitor pays the real price of /proc."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path
from typing import Any

from tools.harness import SIMULATOR


class Node:
    def __init__(self, folder: Path, gpus: int, processes: int, card: str = "h100", slices: int = 0) -> None:
        self.folder = folder
        self.gpus = gpus
        self.sleepers = [subprocess.Popen(["sleep", "3600"]) for _ in range(processes)]
        self.scenario = folder / "scenario.yaml"
        self.scenario.write_text(
            json.dumps(
                {
                    "version": 1,
                    "extends": "h100",
                    "host": {},
                    "gpus": [self._gpu(card, self.sleepers[index::gpus], slices) for index in range(gpus)],
                }
            )
        )

    @classmethod
    def _gpu(cls, card: str, sleepers: list[subprocess.Popen[bytes]], slices: int) -> dict[str, Any]:
        if slices:
            return {
                "card": card,
                "slices": [
                    {"instance": 7 + slot, **cls._gpu("h100-1g.10gb", sleepers[slot::slices], 0)}
                    for slot in range(slices)
                ],
            }
        share = 80 / max(len(sleepers), 1)
        return {
            "card": card,
            "processes": [
                {
                    "pid": sleeper.pid,
                    "memory": (100 + number) << 20,
                    "sm": {"mean": share, "swing": share / 5, "period": 7, "phase": sleeper.pid % 10 / 10},
                }
                for number, sleeper in enumerate(sleepers)
            ],
        }

    def environment(self, costs: Path) -> dict[str, str]:
        """Makes any NVML client load the simulator."""
        return {
            "LD_LIBRARY_PATH": str(SIMULATOR.parent),
            "GPUMETER_SIM_SCENARIO": str(self.scenario),
            "GPUMETER_SIM_COSTS": str(costs),
            "GPUMETER_PATH_ROOTFS": str(self.folder),
            "GPUMETER_PATH_SYSFS": str(self.folder),
            "GPUMETER_PATH_RUNTIME": str(self.folder),
            "GPUMETER_KUBECONFIG": "none",
            "GPUMETER_SLURM_COMMANDS": "none",
            "DOCKER_HOST": "",
            "NETDATA_USER_CONFIG_DIR": str(self.folder),
        }

    def __enter__(self) -> Node:
        return self

    def __exit__(self, *_: object) -> None:
        for sleeper in self.sleepers:
            sleeper.kill()
        for sleeper in self.sleepers:
            sleeper.wait()

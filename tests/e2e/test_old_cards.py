"""nvidia-settings needs an X server on NVIDIA's driver, so a script answers in its format."""

import json
import os

import pytest

from hosts import steady_gpu, uuid
from netdata import Plugin
from rounds import after_rounds
from support import GIB, MIB, gpumeter, up
from tools.harness import replace_file, wait_for

LACKING = dict.fromkeys(["UtilizationRates", "Samples 1", "ClockInfo 0", "ClockInfo 1", "ClockInfo 2"], "NOT_SUPPORTED")
BUSES = 0x18, 0x1B


def entry(name, target, value):
    return f"\n  Attribute '{name}' (desk:0{target}):{value}\n    '{name}' is a read-only attribute.\n"


def about(number, load, bus=None, gpu_uuid=None):
    values = {
        "GPUUtilization": f" graphics={load}, memory=3,\n  video=0, PCIe=0 ",
        "GPUCurrentClockFreqs": " 1518,3948.",
        "GPUCoreTemp": " 38.",
        "TotalDedicatedGPUMemory": " 6064.",
        "UsedDedicatedGPUMemory": " 550.",
        **({"PCIBus": f" {bus}.", "PCIDevice": " 0.", "PCIDomain": " 0."} if bus else {}),
        **({"GpuUUID": f"\n  {gpu_uuid} "} if gpu_uuid else {}),
    }
    of_screen = entry("GPUCoreTemp", ".0", " 99.")
    return "".join(entry(name, f"[gpu:{number}]", value) for name, value in values.items()) + of_screen


class Settings:
    def __init__(self, node):
        self.folder = node.folder / "bin"
        self.folder.mkdir()
        self.environment = {"PATH": str(self.folder), "DISPLAY": "elsewhere:10"}

    def answers(self, text, then="exit 0"):
        replace_file(self.folder / "answer", text)
        draft = self.folder / "draft"
        draft.write_text(f'#!/bin/sh\necho "$$ $*" >>{self.folder}/runs\n/bin/cat {self.folder}/answer\n{then}\n')
        draft.chmod(0o755)
        draft.replace(self.folder / "nvidia-settings")

    @property
    def runs(self):
        path = self.folder / "runs"
        return [line.split() for line in path.read_text().splitlines()] if path.exists() else []


@pytest.fixture
def settings(node):
    return Settings(node)


def loads(metrics):
    return [metrics.get("gpu_utilization_ratio", gpu=index) for index in up(metrics)]


@pytest.mark.sanitized
@pytest.mark.parametrize(
    "answer",
    [
        about(0, 70, BUSES[1]) + about(1, 17, BUSES[0]),
        about(0, 70, BUSES[0], uuid(1)) + about(1, 17, BUSES[1], uuid(0)),
        about(1, 70) + about(0, 17),
    ],
    ids=["address", "uuid", "number"],
)
def test_only_what_nvml_lacks_is_filled_and_on_the_right_gpu(node, settings, answer):
    settings.answers(answer)
    bare = {**LACKING, **dict.fromkeys(["Temperature 0", "TemperatureV"], "NOT_SUPPORTED")}
    node.load(gpus=[steady_gpu(0, **LACKING), steady_gpu(1, **bare)])
    agent = node.serve("--nvidia-settings", "--metrics=native,dcgm", environment=settings.environment)
    metrics = agent.until(lambda metrics: loads(metrics) == [0.17, 0.7])
    assert [one.value for one in metrics.select("gpu_temperature_celsius")] == [61, 38]
    assert [metrics.get("gpu_clock_hertz", gpu=0, clock=name) for name in ("graphics", "memory", "sm")] == [
        1518e6,
        3948e6,
        None,
    ]
    assert (metrics.get("gpu_memory_used_bytes", gpu=0), metrics.get("gpu_memory_bandwidth_ratio", gpu=0)) == (
        3 * GIB,
        0.03,
    )
    assert metrics.get("DCGM_FI_DEV_GPU_UTIL", gpu=1) == 70
    assert settings.runs[0][1:3] == ["-c", ":0"]


def test_a_gpu_that_the_x_server_lacks_gets_no_others_readings(node, settings):
    settings.answers(about(0, 70, BUSES[1]), then="exit 1")
    node.load(gpus=[steady_gpu(0, **LACKING), steady_gpu(1, **LACKING)])
    agent = node.serve("--nvidia-settings=:1 ; $(x)", environment=settings.environment)
    agent.until(lambda metrics: loads(metrics) == [None, 0.7])
    assert settings.runs[0][1:5] == ["-c", ":1", ";", "$(x)"]


@pytest.mark.parametrize("flags, answers", [([], LACKING), (["--nvidia-settings"], {})])
def test_it_is_not_run_unless_it_is_asked_for_and_needed(node, settings, flags, answers):
    settings.answers(about(0, 17))
    after_rounds(node.load(gpus=[steady_gpu(0, **answers)]).serve(*flags, environment=settings.environment), 2)
    assert not settings.runs


def test_one_that_hangs_is_ended_and_tried_again_while_samples_go_on(node, settings):
    def source(metrics):
        return metrics.get("gpumeter_source_up", source="nvidia_settings")

    agent = node.load(gpus=[steady_gpu(0, **LACKING)]).serve("--nvidia-settings", environment=settings.environment)
    agent.until(lambda metrics: source(metrics) == 0)
    settings.answers(about(0, 17))
    agent.until(lambda metrics: loads(metrics) == [0.17] and source(metrics) == 1)
    settings.answers("", then="exec /bin/sleep 600")
    metrics = agent.until(lambda metrics: source(metrics) == 0 and up(metrics))
    assert (loads(metrics), metrics.get("gpu_temperature_celsius")) == ([None], 61)
    stuck = settings.runs[-1][0]
    wait_for(lambda: int(stuck) not in agent.pids)
    settings.answers(about(0, 25))
    agent.until(lambda metrics: loads(metrics) == [0.25])


def test_status_waits_for_it(node, settings):
    settings.answers(about(0, 17))
    node.load(gpus=[steady_gpu(0, **LACKING)])
    environment = {**os.environ, **node.environment, **settings.environment}
    done = gpumeter("status", "--json", f"--demo={node.file}", "--nvidia-settings", env=environment)
    assert json.loads(done.stdout)["gpus"][0]["readings"]["utilization_ratio"] == 0.17


def test_legacy_in_nv_conf_gives_bytes_and_the_memory_factor(node, settings):
    settings.answers(about(0, 17, BUSES[0]))
    node.load(gpus=[steady_gpu(0, **LACKING, Memory="NOT_SUPPORTED")])
    with Plugin(node, "1", conf="legacy: True\nnvMemFactor: 2\n", environment=settings.environment) as plugin:
        values = plugin.until(lambda values: "device_load_gpu_0" in values)
    ids = "load_gpu", "load_mem", "mem_used", "mem_free", "core_clock", "mem_clock", "temp"
    assert [values[f"device_{id}_0"] for id in ids] == [17, 3, 550 * MIB, 5514 * MIB, 1518, 2 * 3948, 61]

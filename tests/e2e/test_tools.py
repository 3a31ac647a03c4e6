"""./dev hardware and ./dev bench, on the simulator."""

import re
import shlex
import subprocess
import sys

import pytest
import yaml

from support import conda_tool
from tools.harness import BINARY, ROOT


def hardware(node, *flags, **environment):
    loaded = node.load("geforce", gpus=[{"card": "rtx4080", "load": 100}]).file.rename(node.folder / "loaded.yaml")
    node.load("geforce", gpus=[{"card": "rtx4080"}])
    load = shlex.join(["sh", "-c", f"mv {loaded} {node.file} && exec sleep 100"])
    smi = shlex.join([str(conda_tool("python")), str(ROOT / "tests/e2e/smi_stand_in.py")])
    return subprocess.run(
        [
            ROOT / "dev",
            "hardware",
            f"--binary={BINARY}",
            f"--load={load}",
            f"--nvidia-smi={smi}",
            "--seconds=2.5",
            *flags,
        ],
        capture_output=True,
        text=True,
        timeout=200,
        env={
            **node.client_environment(),
            "GPUMETER_PATH_ROOTFS": str(node.folder),
            "GPUMETER_PATH_SYSFS": str(node.folder),
            "GPUMETER_PATH_PROCFS": str(node.folder),
            **environment,
        },
    )


def test_the_hardware_check_compares_idle_and_loaded_and_prints_costs(node):
    result = hardware(node, f"--record={node.folder}/out")
    assert result.returncode == 0, result.stdout + result.stderr
    assert [int(count) > 45 for count in re.findall(r"(\d+) readings compared, 0 differ", result.stdout)] == [
        True,
        True,
    ]
    assert re.findall(r"Utilisation: (.*)", result.stdout) == ["0.0", "1.0"]
    for words in ("SIMULATED", "CPU:", "MiB PSS", "nvmlDeviceGetSamples"):
        assert words in result.stdout
    assert yaml.safe_load((node.folder / "out/loaded.yaml").read_text())["gpus"][0]["answers"]["UtilizationRates"] == [
        100,
        55,
    ]


def test_the_hardware_check_catches_a_difference(node):
    result = hardware(node, WRONG_POWER="1")
    assert result.returncode == 1
    assert "GPU 0 gpu_power_watts {}: 305.0 against 305000.0" in result.stdout and "1 differ" in result.stdout


@pytest.mark.parametrize("shape", [[], ["--slices=7", "--gpus=2"]], ids=["whole", "sliced"])
def test_the_benchmark_measures_the_baseline_gpumeter_and_another_command(shape):
    other = f"{BINARY} serve --no-gpm --web.listen-address=127.0.0.1:{{port}}"
    conda_tool("python")
    result = subprocess.run(
        [sys.executable, "-m", "bench.run", "--rounds=1", "--only=serve", *shape, other],
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=200,
    )
    rows = [line.split(" | ") for line in result.stdout.splitlines() if " MiB " in line]
    assert [row[0] for row in rows] == ["| Python baseline", "| serve", f"| {other}"], result.stderr
    assert int(rows[1][1]) > int(rows[0][1]) > 64

import subprocess

from support import need
from tools.harness import ROOT, TOOLS


def compile_against(folder):
    return subprocess.run(
        ["c++", "-std=c++23", "-fsyntax-only", "-I", ROOT / "src", "-isystem", folder, ROOT / "tests/abi/abi.cpp"],
        capture_output=True,
        text=True,
    )


def header():
    found = list(TOOLS.glob("targets/*/include/nvml.h"))
    need(found, "nvml.h from conda-forge's cuda-nvml-dev")
    return found[0]


def test_declarations_match_nvidias_header():
    result = compile_against(header().parent)
    assert result.returncode == 0, result.stderr


def test_a_changed_signature_is_noticed(tmp_path):
    changed = (
        header()
        .read_text()
        .replace(
            "nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned int",
            "nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned long long",
        )
    )
    (tmp_path / "nvml.h").write_text(changed)
    assert "nvmlDeviceGetPowerUsage" in compile_against(tmp_path).stderr

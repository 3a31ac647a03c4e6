import os
import re
import socket

import pytest

from fakes import ApiServer
from hosts import container_id, gpu, host, in_pod, on_gpu, pod
from support import PATIENT, SCENARIOS, need

CAUSES = [
    "No library",
    "The driver is not loaded",
    "Version mismatch",
    "Device access is lost",
    "may not open",
    "No host PID namespace",
    "Missing RBAC",
]


def causes(result):
    return [cause for cause in CAUSES if cause in result.stdout]


def finding(result, words):
    """The lines of the one finding that has these words."""
    (found,) = [text for text in re.split(r"\n(?=  \S)", result.stdout) if re.search(rf"{words}\b", text)]
    return found


@pytest.mark.parametrize("name", SCENARIOS)
def test_every_absent_metric_is_explained_and_no_present_one(node, machine, name):
    node.load(name)
    result = machine.run("doctor", PATIENT)
    assert result.returncode == (1 if name == "a100-mig" else 0), result.stdout
    metrics = machine.serve().metrics()
    reference = machine.run("metrics").stdout.split("## GPUs")[1].split("##")[0]
    families = set(re.findall(r"^\| `(\w+)`", reference, re.MULTILINE))
    # These are there only for some kinds of GPU, or for a faulty link.
    families = {family for family in families if not re.search("unified|suspect|nvlink_link_", family)}
    gpus = len(metrics.select("gpu_info"))
    absent = {family for family in families if len({one.labels["gpu"] for one in metrics.select(family)}) < gpus}
    explained = set(re.findall(r"\bgpu_\w+", " ".join(re.findall(r"^  \w+ +No (gpu_.*)", result.stdout, re.MULTILINE))))
    partly = {"gpu_throttled_seconds_total"}
    assert absent - partly == (explained & families) - partly


@pytest.mark.sanitized
def test_a_missing_reading_has_its_call_its_answer_and_a_fix(node, machine):
    answers = {"BAR1MemoryInfo": "NO_PERMISSION", "EnforcedPowerLimit": "UNKNOWN"}
    node.load(
        gpus=[{"card": "rtx4080", "answers": answers}, {"card": "h100"}],
        host={},
        faults=[{"gpu": 1, "error": "GPU_IS_LOST"}],
    )
    result = machine.run("doctor", PATIENT)
    assert result.returncode == 1
    for words, *expected in [
        ("gpu_bar1_used_bytes", "PROBLEM", "nvmlDeviceGetBAR1MemoryInfo answered NO_PERMISSION", "Run as root"),
        ("gpu_power_limit_watts", "PROBLEM", "nvmlDeviceGetEnforcedPowerLimit answered UNKNOWN"),
        ("gpu_memory_temperature_celsius", "note", "field 82 answered NOT_SUPPORTED", "HBM"),
        ("gpu_sm_activity_ratio", "note", "nvmlGpmQueryDeviceSupport", "Hopper"),
        ("gpu_pcie_throughput_bytes_per_second", "--pcie-sample"),
        ("The GPU is lost", "answered GPU_IS_LOST", "reboot"),
    ]:
        assert all(part in finding(result, words) for part in expected), finding(result, words)


@pytest.mark.parametrize(
    "error, has_module, cause",
    [
        (None, False, "No library"),
        ("DRIVER_NOT_LOADED", False, "The driver is not loaded"),
        ("LIB_RM_VERSION_MISMATCH", True, "Version mismatch"),
        ("UNKNOWN", True, "Device access is lost"),
        ("DRIVER_NOT_LOADED", True, "Device access is lost"),
        ("NO_PERMISSION", True, "may not open"),
    ],
)
def test_the_drivers_troubles_are_told_apart(node, machine, error, has_module, cause):
    node.load(faults=[{"error": error}] if error else [])
    if has_module:
        machine.write("sys/module/nvidia/version", "580.95.05\n")
        machine.write("proc/driver/nvidia/version", "")
    result = machine.run("doctor", PATIENT, *([] if error else ["--nvml-library=/nowhere.so"]))
    assert (result.returncode, causes(result)) == (1, [cause])
    assert (error or "/nowhere.so") in finding(result, cause) and "Fix: " in finding(result, cause)


def test_another_pid_namespace(node, machine):
    need(os.geteuid() == 0, "root, for a PID namespace")
    node.load(gpus=[gpu(0, on_gpu(4242))], host={})
    result = machine.run(
        "doctor", PATIENT, "--path.procfs=/proc", prefix=["unshare", "--pid", "--fork", "--mount-proc"]
    )
    assert causes(result) == ["No host PID namespace"] and "hostPID" in finding(result, "No host PID namespace")


def test_missing_rbac_and_what_the_running_agent_knows(node, machine):
    node.load(gpus=[gpu(0)], host={})
    with ApiServer(node.folder) as api:
        flags = api.kubeconfig(node.folder)
        assert "ok       kubernetes" in machine.run("doctor", PATIENT, *flags).stdout
        api.status = 403
        result = machine.run("doctor", PATIENT, *flags)
        assert causes(result) == ["Missing RBAC"] and "list and watch on pods" in result.stdout
        machine.serve(*flags).until(lambda metrics: metrics.get("gpumeter_source_up", source="kubernetes") == 0)
        assert "Missing RBAC" in machine.run("doctor", PATIENT).stdout.split("\nThe driver\n")[0]


def test_it_is_safe_to_paste(node, machine):
    files = {
        f"/run/containerd/io.containerd.runtime.v2.task/k8s.io/{container_id('secret-pod')}/config.json": "{hunter2"
    }
    node.load(
        gpus=[gpu(0, on_gpu(1), answers={"Name": "evil\x1b[2J", "Serial": "1650999"})],
        host=host(in_pod(1, "secret-pod"), files=files),
    )
    with ApiServer(node.folder, [pod("secret-pod")], names="DNS:other") as api:
        flags = api.kubeconfig(node.folder)
        texts = [machine.run("doctor", "--timeout=5", *flags, "--kubelet.socket=/home/ann/k.sock").stdout]
    (node.folder / "kubeconfig").write_text("current-context: secret-cluster")
    texts.append(
        machine.run("doctor", "--timeout=5", *flags, f"--nvml-library=/opt/{socket.gethostname()}/x.so").stdout
    )
    api.kubeconfig(node.folder)
    (node.folder / "kubeconfig").write_text((node.folder / "kubeconfig").read_text().replace("api.crt", "/secret/ca"))
    texts.append(machine.run("doctor", "--timeout=5", *flags).stdout)
    assert "certificate-authority" in texts[2]
    assert "certificate" in texts[0] and "k.sock" in texts[0] and "x.so" in texts[1]
    for private in (
        "secret",
        "hunter2",
        "127.0.0.1",
        "ann/",
        "GPU-0",
        "1650999",
        container_id("secret-pod")[:12],
        "\x1b",
        f"/{socket.gethostname()}/",
    ):
        assert private not in "".join(texts), private

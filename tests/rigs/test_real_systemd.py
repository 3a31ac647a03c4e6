"""The installed unit under a real systemd, which is the first process of a container of gpumeter's image."""

import functools
import os
import shutil
from pathlib import Path

import pytest

from fakes import Docker
from hosts import docker_record, gpu, on_gpu, owners
from image import SIMULATOR_IN_IMAGE, build_image, get, running
from support import Node, need, state, up
from tools.harness import ROOT, wait_for
from tools.metrics import Metrics

UNIT = ROOT / "deploy/systemd/gpumeter.service"
SYSTEMD = Path("/lib/systemd/systemd")
USER = 1234
# Device files get the numbers of /dev/null, which the container may open.
NULL = "c 1 3"


class Host:
    def __init__(self, rig, name, node):
        self.rig, self.name, self.node = rig, name, node

    def run(self, *command, **options):
        return self.rig.run("podman", "exec", self.name, *command, **options)

    def until(self, condition):
        def scrape():
            metrics = Metrics(get("/metrics"))
            return metrics.select("gpumeter_driver_state") and condition(metrics) and [metrics]

        return wait_for(scrape, "the service's metrics to meet a condition", 60)[0]

    @functools.cached_property
    def user_pid(self):
        """That of a process of another user, which has a GPU open."""
        self.run("busybox", "mknod", "-m", "666", "/dev/nvidia0", *NULL.split())
        script = "exec 3</dev/nvidia0; echo $$ >/tmp/pid; exec busybox sleep 900"
        self.rig.run("podman", "exec", "--detach", f"--user={USER}", self.name, "sh", "-c", script)
        return int(wait_for(lambda: self.run("busybox", "cat", "/tmp/pid", check=False), timeout=60))

    def sandboxed(self, script):
        """Whether a shell script succeeds under the unit's own restrictions."""
        (self.node.folder / "trial.sh").write_text(script)
        return bool(self.run("sh", "-c", "systemctl reset-failed; systemctl start trial && echo yes", check=False))


@pytest.fixture(scope="module")
def host(rig):
    need(SYSTEMD.exists() and shutil.which("busybox"), "systemd and busybox-static")
    build_image(rig)
    folder = rig.folder / "host"
    (folder / "units").mkdir(parents=True)
    node = Node(folder).load(gpus=[gpu(0)], host={})
    for target in ("default", "sysinit", "basic"):
        (folder / f"units/{target}.target").write_text("[Unit]\nDefaultDependencies=no\nAllowIsolate=yes\n")
    trial = UNIT.read_text().replace("gpumeter serve", "/bin/sh -e /srv/trial.sh").replace("=notify", "=oneshot")
    (folder / "units/trial.service").write_text(trial.replace("Restart=on-failure", ""))
    (folder / "variables").write_text(
        f"GPUMETER_NVML_LIBRARY={SIMULATOR_IN_IMAGE}\nGPUMETER_SIM_SCENARIO=/srv/scenario.yaml\n"
        "GPUMETER_WEB_LISTEN_ADDRESS=:9400\nGPUMETER_INTERVAL=1s\nGPUMETER_PATH_SYSFS=/srv/sys\n"
    )
    (folder / "passwd").write_text(f"root:x:0:0::/:/bin/sh\nann:x:{USER}:{USER}::/:/bin/sh\n")
    (folder / "user").mkdir(mode=0o700)
    os.chown(folder / "user", USER, USER)
    os.mkfifo(folder / "kmsg", 0o600)
    borrowed = [f"/usr/lib/{os.uname().machine}-linux-gnu", SYSTEMD, *map(shutil.which, ["systemctl", "busybox"])]
    volumes = {
        **{path: f"{path}:ro" for path in borrowed},
        folder: "/srv",
        folder / "variables": "/etc/default/gpumeter",
        folder / "passwd": "/etc/passwd",
        folder / "user": f"/run/user/{USER}",
        folder / "kmsg": "/dev/kmsg",
    }
    options = [
        *(f"--volume={outside}:{inside}" for outside, inside in volumes.items()),
        "--systemd=always",
        "--tty",
        "--cgroupns=host",
        # Or systemd would mount each cgroup controller that the machine has left unused.
        "--security-opt=mask=/proc/cgroups",
        "--cap-add=SYS_ADMIN,SYS_PTRACE,SYSLOG,MKNOD",
        "--env=SYSTEMD_UNIT_PATH=/srv/units:/usr/lib/systemd/system",
        "--env=SYSTEMD_LOG_TARGET=console",
        f"--entrypoint={SYSTEMD}",
    ]
    with running(rig, options) as name:
        started = Host(rig, name, node)
        wait_for(lambda: started.run("systemctl", "show", "--property=Version", check=False), "systemd", 60)
        started.run("systemctl", "start", "gpumeter")
        started.until(up)
        yield started


def test_it_names_another_users_rootless_container_through_that_users_socket(host):
    path = host.node.folder / "user/docker.sock"
    with Docker(path, {host.name: docker_record("trainer")}):
        os.chown(path, USER, USER)
        path.chmod(0o600)
        host.node.edit(gpus=[gpu(0, on_gpu(host.user_pid, 50))])
        host.until(lambda metrics: "trainer" in owners(metrics))


def test_it_hears_the_kernel_log_and_keeps_the_verdict_across_a_restart(host):
    address = host.until(up).select("gpu_info")[0].labels["pci_bus_id"][4:-2]
    (host.node.folder / "kmsg").write_text(f"4,1,1,-;NVRM: Xid (PCI:{address}): 119, pid=1, name=x, Timeout\n")
    host.until(
        lambda metrics: metrics.select("gpu_xid_errors_total", xid=119) and metrics.get("gpu_health_status") == 2
    )
    host.run("systemctl", "restart", "gpumeter")
    host.until(lambda metrics: up(metrics) and metrics.get("gpu_health_status") == 2)


def test_release_reaches_it(host):
    host.until(up)
    host.run("gpumeter", "release", "--timeout=60s")
    host.until(lambda metrics: state(metrics) == "released")
    host.run("gpumeter", "resume", "--timeout=60s")
    host.until(lambda metrics: state(metrics) == "ok")


def test_the_sandbox_allows_what_the_driver_and_the_sources_need(host):
    pid = host.user_pid
    assert host.sandboxed(f"busybox grep -q PATH= /proc/{pid}/environ; busybox readlink /proc/{pid}/fd/0")
    assert host.sandboxed(f"busybox mknod /dev/nvidiactl {NULL}; busybox chown 0:0 /dev/nvidiactl; : >/dev/nvidiactl")
    assert host.run("systemctl", "show", "--value", "--property=DevicePolicy,DeviceAllow", "gpumeter") == "auto"


@pytest.mark.parametrize("script", [": >/etc/new", "busybox mount -t tmpfs tmpfs /var/tmp"])
def test_the_sandbox_refuses_changes_to_the_host(host, script):
    assert not host.sandboxed(script)
    host.run("sh", "-ec", script)


def test_systemd_finds_no_fault_and_a_low_exposure(host):
    analyze = shutil.which("systemd-analyze")
    host.rig.run("podman", "cp", analyze, f"{host.name}:{analyze}")
    assert host.run("sh", "-c", "systemd-analyze verify --man=no gpumeter.service 2>&1") == ""
    host.rig.run(analyze, "security", "--offline=yes", "--threshold=50", UNIT)

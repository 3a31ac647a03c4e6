import shutil

import pytest

from hosts import gpu, on_gpu, owners
from support import need
from tools.harness import wait_for


def named(node, rig, pid, *paths):
    """The name and image that an agent finds for a pid when it can see only these paths."""
    metrics = node.load(gpus=[gpu(0, on_gpu(int(pid), 50))], host={}).serve(*rig.root_with(*paths)).until(owners)
    (info,) = metrics.select("gpu_workload_info", kind="container")
    return info.labels["container"], info.labels.get("image")


@pytest.fixture(scope="module")
def containerd(rig):
    need(shutil.which("containerd") and shutil.which("runc"), "containerd and runc")
    rig.make_image()
    rig.cgroups += ["docker", "libpod_parent", "gpumeter-test"]
    (rig.folder / "containerd.toml").write_text(
        'version=2\ndisabled_plugins=["io.containerd.internal.v1.opt", "io.containerd.grpc.v1.cri"]'
    )
    rig.daemon("containerd", "-c", "containerd.toml", "--root", rig.folder / "containerd")
    wait_for(lambda: rig.run("ctr", "version", check=False))


def test_docker_by_its_socket_and_by_its_files(node, rig, containerd):
    need(shutil.which("dockerd"), "docker")
    rig.environment["DOCKER_HOST"] = "unix:///run/docker.sock"
    rig.daemon(
        "dockerd",
        "--bridge=none",
        "--iptables=false",
        "--ip-forward=false",
        "--storage-driver=vfs",
        "--containerd=/run/containerd/containerd.sock",
    )
    wait_for(lambda: rig.run("docker", "version", check=False), timeout=60)
    rig.run("docker", "import", "layer.tar", rig.image)
    rig.run("docker", "run", "-d", "--network=none", "--name=trainer", rig.image, "/bin/sleep", "900")
    try:
        pid = rig.run("docker", "inspect", "--format={{.State.Pid}}", "trainer")
        assert named(node, rig, pid, "/run/docker.sock") == ("trainer", rig.image)
        assert named(node, rig, pid, "/var/lib/docker") == ("trainer", rig.image)
    finally:
        rig.run("docker", "rm", "--force", "trainer")


def test_podman_by_its_socket_and_by_its_files(node, rig, containerd):
    need(shutil.which("podman"), "podman")
    podman = ["podman", "--cgroup-manager=cgroupfs", "--events-backend=none", "--runtime=runc", "--storage-driver=vfs"]
    rig.run(*podman, "import", "layer.tar", rig.image)
    rig.run(
        *podman,
        "run",
        "-d",
        "--network=none",
        "--ulimit=nofile=1024:1024",
        "--ulimit=nproc=1024:1024",
        "--name=tuner",
        rig.image,
        "/bin/sleep",
        "900"
    )
    try:
        pid = rig.run(*podman, "inspect", "--format={{.State.Pid}}", "tuner")
        assert named(node, rig, pid, "/var/lib/containers") == ("tuner", rig.image)
        rig.run("mkdir", "-p", "/run/podman")
        rig.daemon(*podman, "system", "service", "--time=0", "unix:///run/podman/podman.sock")
        wait_for(lambda: rig.run("podman", "--url=unix:///run/podman/podman.sock", "version", check=False), timeout=60)
        assert named(node, rig, pid, "/run/podman") == ("tuner", rig.image)
    finally:
        rig.run(*podman, "rm", "--force", "--time=0", "tuner")


@pytest.mark.parametrize(
    "task, labels, name",
    [("server", [], "server"), ("d" * 64, ["--label", "nerdctl/name=chat"], "chat")],
    ids=["ctr", "nerdctl"],
)
def test_plain_containerd(node, rig, containerd, task, labels, name):
    ctr = ["ctr", "--namespace=gpumeter-test"]
    rig.run(*ctr, "images", "import", "--snapshotter=native", "image.tar")
    rig.run(
        "sh",
        "-c",
        'exec "$@" >/dev/null 2>&1',
        "sh",
        *ctr,
        "run",
        "-d",
        "--null-io",
        "--snapshotter=native",
        *labels,
        rig.image,
        task
    )
    try:
        pid = rig.run(*ctr, "task", "ls").split()[-2]
        assert named(node, rig, pid, "/run/containerd/containerd.sock") == (name, rig.image)
    finally:
        rig.run(*ctr, "task", "rm", "--force", task)

"""Real components, each started by its test. They need root, and run in private network and mount namespaces, where
the folders that they insist on are empty and every port is on loopback."""

import ctypes
import hashlib
import io
import json
import os
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest

from support import need

CLONE_NEWNS, CLONE_NEWNET = 0x20000, 0x40000000
PRIVATE = ["/run", "/var/log", "/var/lib/kubelet", "/var/lib/containers", "/var/lib/docker", "/etc/docker"]
IMAGE = "localhost/sleeper:1"


class Rig:
    def __init__(self, folder):
        self.folder = folder
        self.environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        self.daemons = []
        self.cgroups = []
        self.image = IMAGE

    def run(self, *command, check=True, **options):
        done = subprocess.run(
            [str(word) for word in command],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=120,
            **options,
        )
        assert done.returncode == 0 or not check, f"{command}: {done.stdout}{done.stderr}"
        return done.stdout.strip() if done.returncode == 0 else ""

    def daemon(self, *command):
        with open(self.folder / f"{Path(str(command[0])).name}.log", "a") as log:
            self.daemons.append(
                subprocess.Popen(
                    [str(word) for word in command],
                    cwd=self.folder,
                    env=self.environment,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                )
            )
        return self.daemons[-1]

    def make_image(self):
        """An image with nothing but sleep, as `docker save` would write it."""
        need(shutil.which("busybox"), "busybox-static")
        with tarfile.open(self.folder / "layer.tar", "w") as layer:
            layer.add(Path(shutil.which("busybox")).resolve(), "bin/sleep")
        digest = hashlib.sha256((self.folder / "layer.tar").read_bytes()).hexdigest()
        config = {
            "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[os.uname().machine],
            "os": "linux",
            "config": {"Cmd": ["/bin/sleep", "900"]},
            "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest}"]},
        }
        with tarfile.open(self.folder / "image.tar", "w") as image:
            image.add(self.folder / "layer.tar", "layer.tar")
            for name, content in (
                ("config.json", config),
                ("manifest.json", [{"Config": "config.json", "RepoTags": [IMAGE], "Layers": ["layer.tar"]}]),
            ):
                data = json.dumps(content).encode()
                entry = tarfile.TarInfo(name)
                entry.size = len(data)
                image.addfile(entry, io.BytesIO(data))

    def root_with(self, *paths):
        """Flags for an agent that sees the real /proc, and of the rest only these paths. Other rigs show in /sys."""
        root = Path(tempfile.mkdtemp(dir=self.folder))
        for path in ("/etc/passwd", *paths):
            (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
            (root / path[1:]).symlink_to(path)
        return [f"--path.rootfs={root}", "--path.procfs=/proc", f"--path.sysfs={root}/sys"]

    def close(self):
        for daemon in reversed(self.daemons):
            daemon.terminate()
            try:
                daemon.wait(10)
            except subprocess.TimeoutExpired:
                daemon.kill()
        # A cgroup can be removed only when it is empty, so this cannot disturb anyone else's.
        for name in self.cgroups:
            for top in [*Path("/sys/fs/cgroup").glob(name), *Path("/sys/fs/cgroup").glob(f"*/{name}")]:
                subprocess.run(["find", top, "-depth", "-type", "d", "-exec", "rmdir", "{}", "+"], capture_output=True)


@pytest.fixture(scope="module")
def rig():
    need(os.geteuid() == 0, "root")
    need(ctypes.CDLL(None).unshare(CLONE_NEWNS | CLONE_NEWNET) == 0, "the right to make namespaces")
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    # Sockets have short paths, and the mount takes all that the components leave behind with it.
    folder = tempfile.mkdtemp(prefix="rig-", dir="/tmp")
    for path in (*PRIVATE, folder):
        os.makedirs(path, exist_ok=True)
        subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", path], check=True)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    started = Rig(Path(folder))
    yield started
    started.close()
    subprocess.run(["umount", "--lazy", folder], check=True)
    os.rmdir(folder)

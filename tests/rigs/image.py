"""gpumeter's container image, built with Podman from local files."""

import contextlib
import shutil
import subprocess

from support import need, open_directly
from tools.harness import BUILD, ROOT

IMAGE = "localhost/gpumeter:0.1.0"
SIMULATOR_IN_IMAGE = "/usr/lib/gpumeter/sim/libnvidia-ml.so.1"
# The rig has no systemd, and may not raise its limits to Podman's defaults.
SETTINGS = """
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
[engine]
cgroup_manager = "cgroupfs"
events_logger = "none"
runtime = "runc"
"""


def build_image(rig):
    """Leaves IMAGE in the rig's Podman, and returns an archive of it for `ctr images import`."""
    need(shutil.which("podman"), "podman")
    (rig.folder / "containers.conf").write_text(SETTINGS)
    rig.environment.update(CONTAINERS_CONF=str(rig.folder / "containers.conf"), STORAGE_DRIVER="vfs")
    archive = rig.folder / "gpumeter-image.tar"
    assert rig.run(ROOT / "tools/image.sh", BUILD, archive) == IMAGE
    return archive


@contextlib.contextmanager
def running(rig, options=(), arguments=()):
    """A container of IMAGE on the rig's private network."""
    rig.cgroups.append("libpod_parent")
    name = rig.run("podman", "run", "--detach", "--network=host", *options, IMAGE, *arguments)
    try:
        yield name
    finally:
        print(subprocess.run(["podman", "logs", name], env=rig.environment, capture_output=True, text=True))
        rig.run("podman", "rm", "--force", "--time=0", name)


def get(path, port=9400):
    """At an address that a server on localhost does not have. Empty until there is an answer."""
    try:
        return open_directly(f"http://127.0.0.2:{port}{path}").read().decode()
    except OSError:
        return ""

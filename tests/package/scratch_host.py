"""A root folder with nothing but glibc 2.28, which is the sysroot's, and a shell."""

import os
import shutil
import subprocess
from pathlib import Path

from support import need
from tools.harness import BUILD

PACKAGES = BUILD / "packages"
TOOLCHAIN = Path(os.environ.get("GPUMETER_TOOLCHAIN", Path.home() / ".cache/gpumeter/toolchain"))
GLIBC = {"ld-linux-x86-64.so.2", "libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0", "librt.so.1"}
LIBC6 = """Package: libc6
Status: install ok installed
Version: 2.28-10
Architecture: amd64
Maintainer: -
Description: -
"""


def package(kind):
    (path,) = PACKAGES.glob(f"*.{kind}")
    return path


def output(*command):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
    return done.stdout


class ScratchHost:
    def __init__(self, root):
        need(os.geteuid() == 0 and shutil.which("busybox"), "root and busybox-static")
        self.root = root
        for name in GLIBC:
            self.copy(TOOLCHAIN / "x86_64-conda-linux-gnu/sysroot/lib64" / name, f"lib64/{name}")
        self.copy(shutil.which("busybox"), "bin/sh")
        for folder in ("proc", "tmp", "usr", "run/systemd/system"):
            (root / folder).mkdir(parents=True)
        self.write("dev/null", "")
        self.write("var/lib/dpkg/status", LIBC6)
        self.write("var/lib/dpkg/info/libc6.list", "")
        self.write("bin/systemctl", '#!/bin/sh\necho "$*" >>/systemctl.log\n').chmod(0o755)

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def copy(self, source, name):
        shutil.copy(source, self.write(name, ""))

    def _dpkg(self, *words):
        output("dpkg", f"--root={self.root}", f"--log={self.root}/dpkg.log", *words)

    def _rpm(self, *words):
        # Its database knows no glibc and no shell.
        output("rpm", f"--root={self.root}", "--dbpath=/var/lib/rpm", "--nodeps", *words)

    def install(self, kind):
        if kind == "deb":
            self._dpkg("--install", package(kind))
        elif kind == "rpm":
            self._rpm("--upgrade", "--replacepkgs", package(kind))
        else:
            output("tar", "-xf", package(kind), "--strip-components=1", "-C", self.root / "usr")

    def remove(self, kind):
        self._dpkg("--remove", "gpumeter") if kind == "deb" else self._rpm("--erase", "gpumeter")

    def systemctl_calls(self):
        """Those since the last time that this was asked."""
        log = self.root / "systemctl.log"
        calls = log.read_text().splitlines()
        log.unlink()
        return calls

    def gpumeter(self, *words):
        """A command that runs inside, with mounts that end with it."""
        script = 'mount -t proc proc "$0/proc"; mount --bind /dev/null "$0/dev/null"; exec chroot "$0" "$@"'
        bare = ["env", "-i", f"PATH={os.environ['PATH']}", "TERM=xterm-256color"]
        return [*bare, "unshare", "--mount", "sh", "-ec", script, str(self.root), "/usr/bin/gpumeter", *words]

"""The kernel's side of a simulated node: its log, its PCI bus and its devices."""

import itertools
import os
import subprocess

import hosts
from tools.harness import BINARY, SIMULATOR, replace_file


def address(gpu):
    """Where the simulator puts the GPU at this position."""
    return f"0000:{0x18 + 3 * gpu:02x}:00"


class Machine:
    def __init__(self, node):
        self.node, self.root = node, node.folder / "root"
        self.sequence, self.time = itertools.count(1), 0
        self.write("dev/kmsg", "")

    def write(self, path, text):
        replace_file(self.root / path, text)

    def log(self, *texts, priority=4, gap=1.0):
        with (self.root / "dev/kmsg").open("a") as log:
            for text in texts:
                number = next(self.sequence)
                self.time = self.time + gap
                log.write(f"{priority},{number},{round(self.time * 1e6)},-;{text}\n SUBSYSTEM=pci\n")

    def xid(self, gpu, code, detail="something happened", **options):
        self.log(f"NVRM: Xid (PCI:{address(gpu)}): {code}, {detail}", **options)

    def plug(self, gpu, driver="nvidia", is_open=True, uuid="GPU-????????-????", **power):
        device = f"sys/bus/pci/devices/{address(gpu)}.0"
        for name, text in {"control": "on", "runtime_status": "active", **power}.items():
            self.write(f"{device}/power/{name}", f"{text}\n")
        (self.root / device / "driver").unlink(missing_ok=True)
        (self.root / device / "driver").symlink_to(f"../../drivers/{driver}")
        facts = f"Model: \t\t NVIDIA H100 80GB HBM3\nGPU UUID: \t {uuid}\nDevice Minor: \t {gpu}\nGPU Excluded:\t No\n"
        self.write(f"proc/driver/nvidia/gpus/{address(gpu)}.0/information", facts)
        if is_open:
            self.write(f"dev/nvidia{gpu}", "")

    def plug_laptop_gpu(self, *processes, status="active", d3="Enabled (fine-grained)"):
        """Makes it a node of one GPU, which the kernel may put to sleep."""
        self.node.load(gpus=[hosts.gpu(0, *processes, card="rtx4080")], host={})
        self.plug(0, control="auto", runtime_status=status)
        self.write(f"proc/driver/nvidia/gpus/{address(0)}.0/power", f"Runtime D3 status:          {d3}\n")

    @property
    def environment(self):
        return {
            **self.node.environment,
            "GPUMETER_NVML_LIBRARY": str(SIMULATOR),
            "GPUMETER_SIM_ROOTFS": str(self.root),
            "GPUMETER_PATH_ROOTFS": str(self.root),
            "GPUMETER_PATH_PROCFS": str(self.root / "proc"),
            "GPUMETER_PATH_SYSFS": str(self.root / "sys"),
            "GPUMETER_PATH_RUNTIME": str(self.node.folder / "run"),
        }

    def start(self, *flags, **options):
        return self.node.start(*flags, demo=False, environment=self.environment, **options)

    def serve(self, *flags, **options):
        return self.node.serve(*flags, demo=False, environment=self.environment, **options)

    def spawn(self, *arguments, environment=(), **options):
        command = [BINARY, *map(str, arguments)]
        return subprocess.Popen(command, env={**os.environ, **self.environment, **dict(environment)}, **options)

    def run(self, *arguments, environment=(), prefix=(), **options):
        command = [*prefix, BINARY, *map(str, arguments)]
        environment = {**os.environ, **self.environment, **dict(environment)}
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=90, **options)


def problems(metrics, gpu):
    """The action for each of the GPU's reasons."""
    return {one.labels["reason"]: one.labels["action"] for one in metrics.select("gpu_health_problem", gpu=gpu)}


def verdicts(metrics):
    return [one.value for one in metrics.select("gpu_health_status")]

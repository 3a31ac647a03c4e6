"""Builders for scenarios whose processes have owners."""

import hashlib
import json

from support import GIB

PASSWD = {"/etc/passwd": "root:x:0:0::/:/bin/sh\nann:x:1000:1000::/:/bin/sh\nbo:x:1001:1001::/:/bin/sh\n"}
HELD, BUSY, JOULES = (f"gpu_workload_{name}_total" for name in ("held_seconds", "busy_seconds", "energy_joules"))


def container_id(name):
    return hashlib.sha256(name.encode()).hexdigest()


def pod_uid(name):
    digits = hashlib.md5(name.encode()).hexdigest()
    return "-".join(digits[start:end] for start, end in ((0, 8), (8, 12), (12, 16), (16, 20), (20, 32)))


def uuid(index):
    return f"GPU-00000000-0000-0000-0000-{index:012}"


def on_gpu(pid, sm=0, **more):
    return {"pid": pid, "sm": sm, "memory": GIB, **more}


def gpu(index, *processes, **more):
    return {"card": "h100", "answers": {"UUID": uuid(index)}, "processes": list(processes), **more}


def steady_gpu(index, *processes, **answers):
    """A card whose answers do not follow its load, and no two of which are alike."""
    fixed = {
        "UUID": uuid(index),
        "Name": "Tesla T9",
        "UtilizationRates": [29, 57],
        "EncoderUtilization": [11, 200000],
        "DecoderUtilization": [13, 200000],
        "Temperature 0": 61,
        "TemperatureV": [0, 61],
        "NumFans": 1,
        "FanSpeed": 58,
        "FanSpeed_v2 0": 58,
        "PowerUsage": 123987,
        "Memory": [16 * GIB, GIB, 3 * GIB],
        "ClockInfo 0": 1410,
        "ClockInfo 1": 1395,
        "ClockInfo 2": 5001,
        "PcieThroughput 0": 1500,
        "PcieThroughput 1": 2500,
    }
    return {"card": "rtx4080", "answers": {**fixed, **answers}, "processes": list(processes)}


def as_user(pid, uid, **more):
    return {
        "pid": pid,
        "command": "python",
        "uid": uid,
        "cgroup": f"/user.slice/user-{uid}.slice/session-1.scope",
        **more,
    }


def in_pod(pid, name):
    return {"pid": pid, "command": "python", "cgroup": f"/kubepods/burstable/pod{pod_uid(name)}/{container_id(name)}"}


def in_docker(pid, name):
    return {"pid": pid, "command": "python", "cgroup": f"/system.slice/docker-{container_id(name)}.scope"}


def host(*processes, files=()):
    return {"processes": list(processes), "files": {**PASSWD, **dict(files)}}


def log_link(name):
    return {f"/var/log/containers/{name}_team_main-{container_id(name)}.log": ""}


def docker_record(name, image="image:1"):
    return json.dumps({"Name": f"/{name}", "Image": "sha256:0", "Config": {"Image": image, "Env": ["TOKEN=hunter2"]}})


def pod(name, version="1", started=True, phase="Running", **metadata):
    statuses = [{"name": "main", "containerID": f"containerd://{container_id(name)}"}] if started else None
    return {
        "metadata": {"name": name, "namespace": "team", "uid": pod_uid(name), "resourceVersion": version, **metadata},
        "spec": {
            "containers": [
                {
                    "name": "main",
                    "image": "image:1",
                    "args": ["--token=hunter2"],
                    "env": [{"name": "TOKEN", "value": "hunter2"}],
                }
            ]
        },
        "status": {"phase": phase, "containerStatuses": statuses},
    }


def owners(metrics, family=HELD, **labels):
    """The name of each workload that has a series, leaving out the two that always do."""
    return sorted(
        next(
            series.labels[label]
            for label in ("pod", "container", "slurm_job", "unit", "user", "kind")
            if label in series.labels
        )
        for series in metrics.select(family, **labels)
        if series.labels["kind"] not in ("idle", "unattributed")
    )


def allocated(metrics):
    """(owner, GPU or GPU/slice) for each allocation."""
    return sorted(
        (
            series.labels.get("pod") or series.labels["slurm_job"],
            "/".join(filter(None, map(series.labels.get, ("gpu", "gpu_instance")))),
        )
        for series in metrics.select("gpu_workload_allocated")
        if series.value == 1
    )

import os
import shutil
import subprocess
import sys
import tempfile
import time

import pytest
from pytest import approx

from hosts import BUSY, HELD, JOULES, as_user, gpu, host, on_gpu, owners
from rounds import after_rounds, rates, stamped, watch
from support import GIB, INTERVAL, SCENARIOS, assert_valid, need, up
from tools.harness import BUILD, wait_for
from tools.metrics import Metrics


def by_pid(metrics, family):
    return {int(series.labels["pid"]): series.value for series in metrics.select(family)}


def all_named(scrape):
    """The series of an owner are held back while its name is on its way."""
    processes = [process for one in scrape.snapshot["gpus"] for process in one["processes"]]
    return {"kind": "pending"} not in [process["owner"] for process in processes]


def has_shares(metrics):
    """A round that follows a late one within the driver's tick of 0.2 s finds no shares."""
    return metrics.sum("gpu_process_utilization_ratio") > 0


def test_the_lists_and_samples_are_merged_by_pid(node):
    processes = [
        on_gpu(1, 30, lists=["compute", "graphics"], memory_bandwidth=20, encoder=10, decoder=5),
        on_gpu(2),
        on_gpu(3, 10, lists=[]),
        on_gpu(4, 25),
    ]
    agent = node.load(gpus=[gpu(0, *processes)], host=host(as_user(1, 1000), as_user(2, 1000), as_user(3, 1001))).serve(
        "--processes"
    )
    scrape = stamped(agent, lambda one: owners(one.metrics) == ["ann", "bo"] and has_shares(one.metrics))
    metrics = scrape.metrics
    assert by_pid(metrics, "gpu_process_memory_bytes") == {1: GIB, 2: GIB, 4: GIB}
    assert by_pid(metrics, "gpu_process_utilization_ratio") == {1: 0.3, 2: 0, 3: 0.1, 4: 0.25}
    assert metrics.get("gpu_workload_memory_bytes", user="ann") == 2 * GIB
    assert metrics.select("gpu_process_memory_bytes", pid=4)[0].labels["kind"] == "unattributed"
    assert (metrics.get("gpu_processes"), metrics.get("gpumeter_unresolved_processes")) == (3, 1)
    first, _, _, unresolved = scrape.snapshot["gpus"][0]["processes"]
    assert (first["compute"], first["graphics"], first["user"], first["command"]) == (True, True, "ann", "python")
    assert [
        first[f"{engine}_ratio"] for engine in ("memory_bandwidth", "encoder_utilization", "decoder_utilization")
    ] == [0.2, 0.1, 0.05]
    assert (unresolved["resolved"], unresolved["command"], unresolved["cpu_cores"]) == (False, None, None)


def test_series_per_pid_are_off_by_default(node):
    assert not node.load().serve().metrics().select("gpu_process_memory_bytes")


@pytest.mark.parametrize(
    "missing", [[], ["ComputeRunningProcesses_v2"], ["ComputeRunningProcesses_v2", "ComputeRunningProcesses_v3"]]
)
def test_driver_535s_records_are_read_with_whichever_call_there_is(node, missing):
    agent = node.load("driver535", driver={"missing": missing}).serve("--processes")
    metrics = stamped(agent, all_named).metrics
    assert by_pid(metrics, "gpu_process_memory_bytes") == {21001: 10 * GIB, 21002: 6 * GIB, 21003: 3 * GIB}


@pytest.mark.sanitized
def test_more_processes_than_any_first_buffer_holds(node):
    metrics = (
        node.load(gpus=[gpu(0, *(on_gpu(pid, encoder=1) for pid in range(1, 301)))]).serve("--processes").metrics()
    )
    assert len(by_pid(metrics, "gpu_process_utilization_ratio")) == metrics.get("gpu_processes") == 300


def test_unknown_memory_is_absent_and_a_sole_workload_gets_the_load_under_wsl2(node):
    node.load("wsl2").scenario["gpus"][0]["processes"][0]["sm"] = 60
    node.edit()
    agent = node.serve("--processes")
    metrics = agent.until(owners)
    assert not metrics.select("gpu_workload_memory_bytes") and not metrics.select("gpu_process_memory_bytes")
    assert rates(agent, 4)(BUSY, user="mlteam") == approx(0.6, abs=0.06)


def test_a_junk_share_is_unknown_rather_than_idle(node):
    node.load(gpus=[gpu(0, on_gpu(1, encoder=4000), on_gpu(2, 30))], host=host(as_user(1, 1000), as_user(2, 1001)))
    metrics = node.serve("--processes").until(lambda m: owners(m) == ["ann", "bo"] and has_shares(m))
    assert by_pid(metrics, "gpu_process_utilization_ratio") == {2: 0.3}
    assert owners(metrics, "gpu_workload_idle_seconds") == ["bo"]


def test_load_without_a_process_is_suspect_and_charged_to_nobody(node):
    agent = node.load(gpus=[gpu(0, load=100), gpu(1, on_gpu(1, 100))], host=host(as_user(1, 1000))).serve()
    assert [series.value for series in agent.metrics().select("gpu_utilization_suspect")] == [1, 0]
    assert rates(agent, 3)(BUSY, gpu=0, kind="unattributed") == approx(1, abs=0.15)


def test_users_units_and_servers(node):
    processes = [
        as_user(1, 1000),
        as_user(2, 4242),
        {"pid": 3, "command": "ollama", "cgroup": "/system.slice/ollama.service"},
        as_user(4, 1001, cgroup="/system.slice/ssh.service"),
        as_user(5, 1001, cgroup="/user.slice/user-1001.slice/user@1001.service/app.slice/lab.service"),
        {"pid": 6, "command": "Xorg", "cgroup": "/system.slice/gdm.service"},
        {"pid": 7, "command": "nvidia-cuda-mps-server", "cgroup": "/system.slice/mps.service"},
    ]
    node.load(gpus=[gpu(0, *(on_gpu(pid, lists=["graphics"]) for pid in range(1, 8)))], host=host(*processes))
    metrics = stamped(node.serve(), lambda scrape: all_named(scrape) and scrape.metrics.sum(HELD) > 0).metrics
    held = {
        tuple(series.labels.get(name) for name in ("kind", "unit", "user")): series.value > 0
        for series in metrics.select(HELD)
    }
    assert held == {
        ("user", None, "ann"): True,
        ("user", None, "4242"): True,
        ("user", None, "bo"): True,
        ("service", "ollama.service", None): True,
        ("service", "lab.service", "bo"): True,
        ("service", "gdm.service", None): False,
        ("idle", None, None): False,
        ("unattributed", None, None): False,
    }
    assert not metrics.select("gpu_workload_allocated")


@pytest.mark.sanitized
@pytest.mark.parametrize("name", SCENARIOS)
def test_the_workloads_add_up_to_each_gpu(node, name):
    def rise(family, index, since):
        return last.metrics.sum(family, gpu=index) - since.metrics.sum(family, gpu=index)

    agent = node.load(name).serve()
    first = last = stamped(agent, all_named)
    watched, held = dict.fromkeys(first.sampled_at, 0), dict.fromkeys(first.sampled_at, 0)
    deadline = time.monotonic() + 60
    while min(watched.values()) < 2:
        assert time.monotonic() < deadline
        former = last
        last = stamped(agent, lambda scrape: scrape.made_at != former.made_at)
        # A gap of three intervals is not held time, and only a step that is shorter is sure to have none.
        if last.made_at - min(former.sampled_at.values()) < 3 * INTERVAL:
            for index in watched:
                watched[index] += last.sampled_at[index] - former.sampled_at[index]
                held[index] += rise(HELD, index, former)
    assert held == approx(watched, abs=0.15)
    for index in watched:
        assert rise(BUSY, index, first) == approx(rise("gpu_busy_seconds_total", index, first), abs=1e-4)
        assert rise(JOULES, index, first) == approx(rise("gpu_energy_joules_total", index, first), abs=1e-2)


def test_an_ended_workload_keeps_its_counters_and_loses_its_gauges(node):
    agent = node.load(gpus=[gpu(0)], host=host(as_user(1, 1000))).serve()
    began = time.time()
    node.edit(gpus=[gpu(0, on_gpu(1, 50))])
    agent.until(owners)
    seen = time.time()
    agent.until(lambda metrics: metrics.sum(BUSY, user="ann") > 0.5 and metrics.sum(HELD, user="ann") > 0.9)
    node.edit(gpus=[gpu(0)], host=host())
    metrics = agent.until(lambda m: not m.select("gpu_workload_memory_bytes", user="ann"))
    assert after_rounds(agent, 3).get(HELD, user="ann") == metrics.get(HELD, user="ann") > 0.9
    start = metrics.get("gpu_workload_start_timestamp_seconds", user="ann")
    assert began - 1.5 < start < seen + 0.001
    open_metrics = Metrics(agent.get("/metrics", {"Accept": "application/openmetrics-text"}).body.decode())
    assert open_metrics.get("gpu_workload_held_seconds_created", user="ann") == start


def test_time_in_which_a_gpu_was_stuck_is_charged_to_no_owner(node):
    agent = node.load(gpus=[gpu(0, on_gpu(1, 100)), gpu(1)], host=host(as_user(1, 1000))).serve()
    agent.until(owners)
    node.edit(faults=[{"gpu": 0, "call": "PowerUsage", "hang": True}, {"gpu": 0, "call": "FieldValues", "hang": True}])
    before = agent.until(lambda metrics: up(metrics) == [1])
    time.sleep(3)
    released = time.monotonic()
    node.edit(faults=[])
    after = agent.until(lambda metrics: up(metrics) == [0, 1])
    chargeable = time.monotonic() - released + INTERVAL
    assert after.get(HELD, user="ann") - before.get(HELD, user="ann") < chargeable
    assert after.get(JOULES, user="ann") - before.get(JOULES, user="ann") < chargeable * 626
    assert after.get(JOULES, gpu=0, kind="unattributed") > 2.5 * 626


def test_series_over_the_caps_are_summed(node):
    units = [{"pid": pid, "command": "job", "cgroup": f"/system.slice/{pid}.service"} for pid in range(1, 11)]
    agent = node.load(gpus=[gpu(0, *(on_gpu(pid, 5) for pid in range(1, 11)))], host=host(*units)).serve(
        "--processes", "--max-workloads=3", "--max-processes=4"
    )
    metrics = stamped(agent, all_named).metrics
    assert len(owners(metrics)) == 3 + 1 and len(metrics.select("gpu_process_memory_bytes")) == 4 + 1
    assert metrics.sum("gpu_workload_memory_bytes") == metrics.sum("gpu_process_memory_bytes") == 10 * GIB
    assert rates(agent, 2)(HELD, kind="other") == approx(0.7, abs=0.05)


@pytest.fixture
def worker(tmp_path):
    """A real, busy process with a hostile name, and a secret in its arguments and environment."""
    program = "import ctypes\nctypes.CDLL(None).prctl(15, b'a\"\\n\\xff) \\x1b[2J')\n"
    program += "held = b'x' * (64 << 20)\nprint(flush=True)\nwhile True: pass"
    with subprocess.Popen(
        [sys.executable, "-c", program, "hunter2"], env={"TOKEN": "hunter2"}, stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        yield process
        process.kill()


@pytest.mark.sanitized
def test_a_real_process_has_its_name_cpu_and_memory_and_keeps_its_secrets(node, worker):
    agent = node.load(gpus=[gpu(0, on_gpu(worker.pid, 10))], host={}).serve(
        "--processes", "--path.procfs=/proc", "--log.level=debug"
    )

    def shows_one_busy_thread(scrape):
        """In any one round the worker may have had no turn, or a tick more than the round was long."""
        return all_named(scrape) and 0 < (scrape.snapshot["gpus"][0]["processes"][0]["cpu_cores"] or 0) < 1.2

    scrape = stamped(agent, shows_one_busy_thread)
    metrics = scrape.metrics
    assert_valid(metrics.text)
    (process,) = scrape.snapshot["gpus"][0]["processes"]
    assert (
        process["command"] == metrics.select("gpu_process_memory_bytes")[0].labels["command"] == 'a"\n\ufffd) \x1b[2J'
    )
    assert process["resident_bytes"] > 64 << 20
    assert "hunter2" not in metrics.text + str(agent.snapshot()) + agent.log


def test_the_exit_of_a_real_process_is_noticed_at_once(node, worker):
    agent = node.load(gpus=[gpu(0, on_gpu(worker.pid))], host={}).serve("--path.procfs=/proc")
    assert agent.metrics().get("gpumeter_unresolved_processes") == 0
    worker.kill()
    worker.wait()
    assert after_rounds(agent, 4).get("gpumeter_unresolved_processes") == 1


def test_in_another_pid_namespace_a_pid_counts_only_if_it_has_a_gpu_open(node):
    need(os.geteuid() == 0, "root")
    device = node.folder / "dev/nvidiactl"
    device.parent.mkdir()
    device.touch()
    # In the new namespace the shell is 1, and its children 2 and 3.
    script = f'sleep 100 & sleep 100 <{device} & exec "$@"'
    prefix = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", script, "sh"]
    agent = node.load(gpus=[gpu(0, on_gpu(2), on_gpu(3))], host={}).serve("--path.procfs=/proc", prefix=prefix)
    agent.until(lambda metrics: metrics.get("gpumeter_unresolved_processes") < 2)
    assert [process["resolved"] for process in agent.snapshot()["gpus"][0]["processes"]] == [False, True]
    assert agent.metrics().get("gpumeter_source_up", source="proc") == 0 and "hostPID" in agent.log
    agent.process.kill()


def test_it_works_without_root(node, worker):
    need(os.geteuid() == 0, "root, to become another user")
    folder = tempfile.mkdtemp(prefix="gpumeter-test-", dir="/tmp")
    try:
        os.chmod(folder, 0o777)
        subprocess.run(["cmake", "--install", BUILD, "--prefix", folder], check=True, capture_output=True)
        node.load(gpus=[gpu(0, on_gpu(worker.pid, 10))], host={})
        scenario = shutil.copy(node.file, folder)
        agent = node.serve(
            f"--demo={scenario}",
            "--path.procfs=/proc",
            binary=f"{folder}/bin/gpumeter",
            prefix=["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"],
            environment={"TMPDIR": folder, "GPUMETER_SIM_COSTS": ""},
        )
        wait_for(lambda: agent.snapshot()["gpus"][0]["processes"][0]["user"] == "root", "the user's name")
        agent.until(owners)
    finally:
        shutil.rmtree(folder)


@pytest.mark.parametrize("call", ["ProcessUtilization", "ComputeRunningProcesses", "Samples"])
def test_one_bad_answer_does_not_end_attribution(node, call):
    node.load(gpus=[gpu(0, on_gpu(1, 60), on_gpu(2, 20))], host=host(as_user(1, 1000), as_user(2, 1001)))
    agent = node.serve()
    node.edit(faults=[{"call": call, "error": "INVALID_ARGUMENT"}])
    after_rounds(agent, 3)
    node.edit(faults=[])
    asked = node.calls("Samples")
    agent.until(lambda m: m.get("gpu_workload_utilization_ratio", user="ann") == 0.6 and node.calls("Samples") > asked)


def test_a_process_without_a_pid_has_memory_and_no_share(node):
    metrics = node.load(gpus=[gpu(0, on_gpu(0, 90), on_gpu(0xFFFFFFFF))]).serve("--processes").metrics()
    assert by_pid(metrics, "gpu_process_memory_bytes") == {0: 2 * GIB}
    assert not metrics.select("gpu_process_utilization_ratio")


def test_a_round_that_follows_another_at_once_keeps_the_shares(node):
    """The simulated driver has a new entry every 0.2 s, so every other round finds none."""
    agent = node.load(gpus=[gpu(0, on_gpu(1, 60))], host=host(as_user(1, 1000))).serve("--processes", interval=0.1)
    assert {metrics.get("gpu_process_utilization_ratio") for metrics in watch(agent, 2)} == {0.6}

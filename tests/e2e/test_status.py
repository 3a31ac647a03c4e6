"""`gpumeter status`, on this host and across agents."""

import contextlib
import gzip
import json
import os
import pty
import re
import socket
import subprocess
import unicodedata

import pytest

from fakes import Impostor
from hosts import as_user, container_id, docker_record, gpu, host, in_docker, on_gpu
from support import GIB, PATIENT, SCENARIOS, up
from tools.harness import free_port, wait_for

HOSTILE = "a\x1b]0;title\x07\x1b[2J\x9b1m\u202e\n漢字漢字"


def status(machine, *flags, columns="", **environment):
    return machine.run(
        "status", PATIENT, *flags, environment={"COLUMNS": str(columns), "LC_ALL": "C.UTF-8", **environment}
    )


def row(text, first):
    return next(line for line in text.splitlines() if line.split()[:1] == [first])


def width(line):
    return sum(2 if unicodedata.east_asian_width(character) == "W" else 1 for character in line)


def shared_node(node):
    record = {f"/var/lib/docker/containers/{container_id('train')}/config.v2.json": docker_record("train")}
    hot = {"CurrentClocksEventReasons": 0x40}
    gpus = [gpu(0, on_gpu(1, 60, memory=10 * GIB), on_gpu(2, 15)), gpu(1), gpu(2, on_gpu(3)), gpu(3, answers=hot)]
    return node.load(gpus=gpus, host=host(in_docker(1, "train"), as_user(2, 1000), as_user(3, 1001), files=record))


@pytest.mark.sanitized
def test_the_table_says_who_has_each_gpu_and_what_is_wrong(node, machine):
    shared_node(node)
    # A busy host may take longer over the names than the table waits for them.
    text = wait_for(lambda: "not named" not in (text := status(machine).stdout) and text)
    assert re.search(r"75% +11.0G/79.6G .* container train +60% +10.0G$", row(text, "0"))
    assert re.search(r"user ann +15% +1.0G$", text, re.MULTILINE)
    assert row(text, "1").endswith("free") and re.search(r"user bo +idle$", row(text, "2"))
    assert "throttled: heat" in text and "SIMULATED" in text and "\x1b" not in text


def test_a_cluster_of_one_is_counted_in_the_singular(node, machine):
    agent = node.load(gpus=[gpu(0)], host={}).serve(interval=5)
    assert "1 host, 1 GPU, 1 free" in status(machine, f"--agent=127.0.0.1:{agent.port}").stdout


def test_output_that_cannot_be_written_is_a_failure(node, machine):
    shared_node(node)
    with open("/dev/full", "w") as full:
        process = machine.spawn("status", PATIENT, "--json", stdout=full, stderr=subprocess.PIPE, text=True)
    assert "cannot write: No space left on device" in process.communicate(timeout=90)[1]
    assert process.returncode == 1


def test_plain_gpumeter_is_status_and_the_demo_has_its_idle_job(node, machine):
    def demo():
        unset = dict.fromkeys([name for name in machine.environment if "_PATH_" in name or "NVML" in name], "")
        return machine.run("--demo", PATIENT, environment=unset).stdout

    wait_for(lambda: re.search(r"job 4230 \(chemlab\) +idle$", row(demo(), "3")))


def test_slices_have_rows_of_their_own(node, machine):
    node.load("h100-mig")
    text = wait_for(lambda: "not named" not in (text := status(machine).stdout) and text)
    assert re.search(r"3g.40gb +- +30.0G/39.5G +user mlteam", row(text, "0.2")) and row(text, "0.10").endswith("free")


@pytest.mark.parametrize("name", SCENARIOS)
def test_json_through_an_agent_is_the_agents_own(node, machine, name):
    node.load(name)
    agent = machine.serve(interval=2)

    def both():
        own, shown = agent.snapshot(), json.loads(status(machine, "--json").stdout)
        return own["timestamp_seconds"] == shown["timestamp_seconds"] and (own, shown)

    own, shown = wait_for(both)
    assert shown == own


@pytest.mark.parametrize("columns", [20, 40, 60, 80, 120])
def test_it_fits_the_width_and_names_stay_text(node, machine, columns):
    record = {f"/var/lib/docker/containers/{container_id('x')}/config.v2.json": docker_record(HOSTILE * 9)}
    node.load(
        gpus=[gpu(0, on_gpu(1, 50), answers={"Name": HOSTILE, "field 230": 1})],
        host=host(in_docker(1, "x"), files=record),
    )
    text = status(machine, columns=columns).stdout
    assert max(map(width, text.splitlines())) <= columns and "50%" in text and "reset" in text
    for output in (text, status(machine, "--json").stdout):
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", output)
    assert "\u202e" not in text


@pytest.mark.parametrize("environment, coloured", [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)])
def test_colour_is_for_terminals(node, machine, environment, coloured):
    node.load("geforce")
    ours, theirs = pty.openpty()
    with machine.spawn(
        "status", PATIENT, stdout=theirs, environment={"TERM": "xterm", "NO_COLOR": "", "LC_ALL": "C", **environment}
    ):
        os.close(theirs)
    output = os.read(ours, 65536)
    os.close(ours)
    assert (b"\x1b[" in output) == coloured and output.isascii()


def test_a_wedged_gpu_is_named_beside_the_rest(node, machine):
    shared_node(node).edit(faults=[{"gpu": 1, "call": "UtilizationRates", "hang": True}])
    text = status(machine, "--timeout=8").stdout
    assert "75%" in row(text, "0") and "stalled" in row(text, "1") and "nvmlDeviceGetUtilizationRates" in text


def test_a_wedged_driver_and_none_at_all(node, machine):
    node.load(faults=[{"call": "InitWithFlags", "hang": True}])
    for flags, words in ((["--timeout=6"], "nvmlInitWithFlags"), (["--nvml-library=/nowhere"], "--demo")):
        result = status(machine, *flags)
        assert (result.returncode, result.stdout, words in result.stderr) == (1, "", True), result.stderr


def test_a_local_agent_knows_how_long_a_gpu_has_been_idle_and_spares_the_driver(node, machine):
    shared_node(node)
    agent = machine.serve(interval=1)
    agent.until(lambda metrics: (metrics.get("gpu_workload_idle_seconds", user="bo") or 0) > 10)
    starts = node.calls("InitWithFlags")
    assert re.search(r"user bo +idle \d+s$", row(status(machine).stdout, "2")) and node.calls("InitWithFlags") == starts
    agent.process.kill()
    agent.process.wait()
    assert "75%" in row(status(machine).stdout, "0") and node.calls("InitWithFlags") == starts + 1


@pytest.mark.sanitized
def test_a_cluster_with_agents_that_are_gone_silent_or_no_agents(node, machine):
    agent = shared_node(node).serve(interval=5)
    with contextlib.ExitStack() as stack:
        silent = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        bodies = [b"<html>", b'{"a":' * 9999, gzip.compress(b" " * (17 << 20))]
        others = [stack.enter_context(Impostor(body)).address for body in bodies]
        others += [f"127.0.0.1:{silent.getsockname()[1]}", f"127.0.0.1:{free_port()}"]
        result = status(machine, "--agent", ",".join([f"127.0.0.1:{agent.port}"] * 100 + others), "--timeout=8")
        listed = json.loads(status(machine, "--json", f"--agent=http://127.0.0.1:{agent.port}/,{others[0]}").stdout)
        assert status(machine, f"--agent={others[0]}").returncode == 1
    assert result.returncode == 0 and result.stdout.count("container train") == 100
    assert "105 hosts, 400 GPUs, 200 free; 5 unreachable" in result.stdout
    for address, words in zip(others, ["not a gpumeter agent", "too deep", "16 MiB", "time|no answer", "refused"]):
        assert re.search(f"{address}: unreachable: .*({words})", result.stdout), address
    assert [(one["problem"] is None, one["snapshot"] is None) for one in listed["hosts"]] == [
        (True, False),
        (False, True),
    ]


def test_a_watcher_gets_a_sample_each_second_and_the_history_keeps_them(node):
    agent = shared_node(node).start(interval=60)
    agent.until(lambda metrics: len(up(metrics)) == 4)

    def history():
        agent.get("/api/v1/snapshot?watch")
        tracks = json.loads(agent.get("/api/v1/history").body)["gpus"]
        return len(tracks[0]["timestamp_seconds"]) >= 6 and tracks

    tracks = wait_for(history, timeout=25)
    assert [track["utilization_ratio"][-1] for track in tracks] == [0.75, 0, 0, 0]
    assert tracks[0]["memory_used_bytes"][-1] == 11 * GIB and tracks[0]["sm_activity_ratio"][0] is None
    assert len(agent.snapshot()["host_load"]["cores"]) == os.cpu_count()

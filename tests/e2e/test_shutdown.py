import contextlib
import fcntl
import http.client
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from states import ALL, OTHERS, fault_of, reaches
from rounds import after_rounds
from support import is_alive, state, up
from tools.harness import BINARY, wait_for

# What is stuck here stays stuck, so an agent that waited for it would miss any deadline.
DEADLINE = 20


def listening_port(pid):
    """For an agent whose log cannot say it."""
    with contextlib.suppress(FileNotFoundError):
        held = {os.readlink(fd) for fd in Path(f"/proc/{pid}/fd").iterdir()}
        for row in map(str.split, Path(f"/proc/{pid}/net/tcp").read_text().splitlines()):
            if row[3] == "0A" and f"socket:[{row[9]}]" in held:
                return int(row[1].partition(":")[2], 16)


STATES = {
    "ok": ([], lambda m: up(m) == ALL),
    "not_loaded": ([{"error": "DRIVER_NOT_LOADED"}], lambda m: state(m) == "not_loaded"),
    "mismatch": ([{"error": "LIB_RM_VERSION_MISMATCH"}], lambda m: state(m) == "version_mismatch"),
    "lost": ([{"gpu": 3, "error": "GPU_IS_LOST"}], lambda m: up(m) == OTHERS),
    "stuck_gpu": ([{"gpu": 3, "hang": True}], lambda m: fault_of(m, 3)),
    "stuck_init": ([{"hang": True}], lambda m: state(m) == "stalled"),
    "stuck_events": ([{"call": "EventSetWait", "hang": True}], lambda m: up(m) == ALL),
    "stuck_shutdown": ([{"call": "Shutdown", "hang": True}], lambda m: up(m) == ALL),
    "crashing": ([{"crash": True}], lambda m: state(m) == "crashed"),
}


def assert_ends_cleanly(node, agent):
    children = agent.pids[1:]
    began = time.monotonic()
    agent.process.terminate()
    assert agent.process.wait(DEADLINE) == 0
    # Only after 1.6 s may the agent leave before a probe that it has killed.
    assert not any(map(is_alive, children)) or time.monotonic() - began > 1.6
    wait_for(lambda: not any(map(is_alive, children)), "the probe to end")
    assert not list(node.folder.glob("gpumeter-*"))


@pytest.mark.parametrize("name", STATES)
def test_sigterm_ends_it_in_every_state_with_no_child_left(node, name):
    faults, reached = STATES[name]
    agent = node.load(faults=faults).start()
    agent.until(reached)
    assert_ends_cleanly(node, agent)


def test_sigterm_without_a_library(node):
    agent = node.load().start("--nvml-library=/nonexistent", demo=False)
    reaches(agent, "no_library")
    assert_ends_cleanly(node, agent)


def test_sigterm_ends_a_probe_that_cannot_run_at_all(node):
    agent = node.load().serve()
    os.kill(agent.pids[1], signal.SIGSTOP)
    assert_ends_cleanly(node, agent)


@pytest.mark.sanitized
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_the_probe_ends_with_its_parent_and_shuts_the_driver_down(node, how):
    agent = node.load("h100-mig").serve()
    probe = agent.pids[1]
    assert {os.readlink(f"/proc/{probe}/fd/{fd}") for fd in (0, 1, 2)} == {"/dev/null"}
    agent.process.send_signal(how)
    wait_for(lambda: not is_alive(probe), "the probe to end")
    assert (node.calls("InitWithFlags"), node.calls("Shutdown")) == (1, 1)
    assert node.calls("GpmSampleFree") == node.calls("GpmSampleAlloc") > 0


def test_a_log_that_nobody_reads_does_not_stop_the_agent(node):
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    os.write(writer, b"x" * 4096)
    command = [BINARY, "serve", f"--demo={node.load().file}", "--web.listen-address=127.0.0.1:0"]
    process = subprocess.Popen([*command, f"--path.runtime={node.folder}"], stderr=writer)

    def is_ready(port):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=5)
        with contextlib.suppress(OSError), contextlib.closing(connection):
            connection.request("GET", "/readyz")
            return connection.getresponse().status == 200

    try:
        port = wait_for(lambda: listening_port(process.pid), "the agent to listen")
        wait_for(lambda: is_ready(port), "readiness")
        process.terminate()
        assert process.wait(DEADLINE) == 0
    finally:
        process.kill()
        os.close(reader)
        os.close(writer)


def test_under_nohup_a_hangup_does_not_end_it(node):
    agent = node.load().serve(prefix=["nohup"])
    agent.process.send_signal(signal.SIGHUP)
    assert up(after_rounds(agent, 3)) == ALL

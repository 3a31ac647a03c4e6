"""`gpumeter top` signals the very process that it showed and had confirmed, and no other."""

import signal
import subprocess
import sys

import pytest

from support import is_alive, need, state_of
from tools.harness import SIMULATOR, wait_for
from top_support import card, process, top_fixture  # noqa: F401

# clone3 can give a child a chosen pid. This prints how that child ended.
HEIR = """
import ctypes, os, signal, sys
pid = ctypes.c_int(int(sys.argv[1]))
arguments = (ctypes.c_uint64 * 10)(0, 0, 0, 0, signal.SIGCHLD, 0, 0, 0, ctypes.addressof(pid), 1)
child = ctypes.PyDLL(None).syscall(435, arguments, ctypes.sizeof(arguments))
if child == 0:
    os.execvp("sleep", ["sleep", "600"])
print(child, flush=True)
if child > 0:
    sys.stdin.read()
    os.kill(child, signal.SIGKILL)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""


@pytest.fixture
def sleeper(node):
    """A real process that the simulated driver lists."""
    with subprocess.Popen(["sleep", "600"]) as child:
        node.load(gpus=[card(process(child.pid))], host={"processes": [{"pid": child.pid, "command": "sleep"}]})
        yield child
        child.kill()


def assert_untouched(child):
    """The first fatal signal decides how a process ends."""
    child.kill()
    assert child.wait() == -signal.SIGKILL


def select(top, *flags):
    top.run("--path.procfs=/proc", *flags).shows("sleep 600")
    top.press("Tab")


@pytest.mark.sanitized
def test_a_confirmed_signal_is_sent(top, sleeper):
    select(top)
    top.press("k", "Left", "Left", "Left", "Left")
    top.shows(f"Send SIGSTOP to {sleeper.pid}? sleep of ")
    top.press("y")
    wait_for(lambda: state_of(sleeper.pid) == "T", "it to stop")
    sleeper.send_signal(signal.SIGCONT)
    top.press("k")
    top.shows(f"Send SIGTERM to {sleeper.pid}?")
    top.press("y")
    top.shows(f"Sent SIGTERM to {sleeper.pid}")
    assert sleeper.wait(30) == -signal.SIGTERM


def test_nothing_but_a_yes_to_the_question_counts(top, sleeper):
    select(top)
    for key in ["n", "Enter", "Escape", "k"]:
        top.press("k")
        top.shows("Send SIGTERM")
        top.press(key)
        top.shows("No signal was sent")
    top.press("Home")
    top.shows("k signal")
    # As a paste would.
    top.tmux("set-buffer", "ky", ";", "paste-buffer")
    top.shows("No signal was sent")
    assert_untouched(sleeper)


@pytest.mark.parametrize("asked_first", [True, False])
def test_a_later_holder_of_the_pid_is_left_alone(top, sleeper, asked_first):
    select(top)
    top.press("k" if asked_first else "Space")
    top.shows("Send SIGTERM" if asked_first else "PAUSED")
    assert_untouched(sleeper)
    command = [sys.executable, "-c", HEIR, str(sleeper.pid)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as heir:
        need(int(heir.stdout.readline()) == sleeper.pid, "root, to choose a pid")
        wait_for(lambda: "(sleep)" in open(f"/proc/{sleeper.pid}/stat").read(), "it to have the same name")
        top.press("y" if asked_first else "k")
        top.shows(f"Cannot signal {sleeper.pid}: " + ("it has ended" if asked_first else "another process has its pid"))
        assert is_alive(sleeper.pid)
        assert int(heir.communicate()[0]) == -signal.SIGKILL


@pytest.mark.parametrize("how", ["demo", "library", "made-up procfs", "agent"])
def test_a_simulated_pid_is_not_a_real_one(node, top, sleeper, how):
    if how == "demo":
        top.run()
    elif how == "library":
        top.run(f"--nvml-library={SIMULATOR}", demo=False)
    elif how == "agent":
        node.serve()
        top.run(demo=False)
    else:
        root = node.folder / "root"
        top.run(
            f"--nvml-library={SIMULATOR}",
            f"--path.procfs={root}/proc",
            demo=False,
            prefix=["env", f"GPUMETER_SIM_ROOTFS={root}"],
        )
    top.row(f"{sleeper.pid} .* sleep")
    top.press("Tab", "k")
    top.shows(f"Cannot signal {sleeper.pid}: it is simulated")
    top.press("y")
    top.shows("k signal")
    assert_untouched(sleeper)


def test_a_pid_that_is_not_known_here_is_refused(top, sleeper):
    assert_untouched(sleeper)
    top.run("--path.procfs=/proc").shows(str(sleeper.pid))
    top.press("Tab", "k")
    top.shows("the driver's pid is not known in this /proc")
